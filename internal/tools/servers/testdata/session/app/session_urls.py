from django.contrib.auth import authenticate, login, logout
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response
from shelf.urls import urlpatterns


class Account(serializers.Serializer):
    username = serializers.CharField()
    password = serializers.CharField()


@extend_schema(request=Account, responses={204: None})
@api_view(["POST"])
@permission_classes([])
def sign_in(request: Request) -> Response:
    login(request, authenticate(**request.data))
    return Response(status=204)


@extend_schema(request=None, responses={204: None})
@api_view(["POST"])
def sign_out(request: Request) -> Response:
    logout(request)
    return Response(status=204)


urlpatterns += [
    path("accounts/", include("rest_framework.urls")),
    path("api/signin/", sign_in),
    path("api/signout/", sign_out),
]
