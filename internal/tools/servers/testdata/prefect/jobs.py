import sys

from api import Client, Policy, params
from report import job

url, username, password = sys.argv[1:]
client = Client(base_url=url, basic_auth=(username, password), policy=Policy.allow_all())
flows, variables, runs = client.flows, client.variables, client.flow_runs
seed: params.FlowFilter = {"tags": {"all_": ["seed"]}}
seed_events: params.EventFilter = {"event": {"prefix": ["seed."]}}


def edit() -> object:
    variable = variables.read_by_name(name="edited")
    variables.update(id=variable.id, name=variable.name, value=variable.value, tags=["python"])
    return variables.read_by_name(name="edited")


job("create", lambda: flows.create(name="python", labels={"team": "data", "tier": 1, "paid": True}))
job("edit", edit)
job("read", lambda: flows.read_by_name(name="flow 7"))
job("list by offset", lambda: [flow.name for flow in flows.read_flows_all(flows=seed, limit=10)])
job("list by page", lambda: [flow.name for flow in flows.paginate_all(flows=seed, limit=10)])
job("list by URL", lambda: [event.event for event in client.events.read_all(filter=seed_events, limit=10)])
job("download", lambda: runs.download_logs(id=runs.read_flow_runs()[0].id))
job("fail", lambda: flows.read_by_name(name="missing"))
