import sys

from api import APIError, Client, DecodeError, Policy, models
from report import job

zoo = Client(base_url=sys.argv[1], policy=Policy.allow_all()).zoo


def round_trip() -> object:
    meal = models.Meal(unit="kg", food="meat")
    return zoo.put(counts={"legs": 4}, meals=[meal], tags=["big"], vet_name="Leo", name=" a & b ", id=7)


def typed_error() -> object:
    try:
        return zoo.get()
    except APIError as error:
        return error.decode(models.Problem)


def other_json() -> object:
    try:
        return zoo.rules()
    except DecodeError as error:
        return error.body == b'{"Statement": []}'


job("round trip", round_trip)
job("typed error", typed_error)
job("other JSON", other_json)
