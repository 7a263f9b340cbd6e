import sys

from api import Client, Policy
from report import job

client = Client(base_url=sys.argv[1], policy=Policy.allow_all(), check_responses=True, token="made-up")
customers = client.customers
ids = [customers.create(name=f"n{i}").id for i in range(7)]
job("update", lambda: customers.update(customer=ids[1], description="Café ☕"))
job("read", lambda: customers.get(customer=ids[1]))
customers.delete(customer=ids[2])
job("deleted", lambda: customers.get(customer=ids[2]))
job("list", lambda: [customer.name for customer in customers.list_all(limit=2)])
