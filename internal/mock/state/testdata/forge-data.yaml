/user: {login: grace}
/user/repos:
  - name: demo
/repos/grace/demo/issues:
  - {title: First, number: 41, labels: [bug]}
  - {title: Second, state: closed}
/regions/south: {}
