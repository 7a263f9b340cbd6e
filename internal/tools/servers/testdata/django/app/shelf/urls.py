from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.authtoken.views import obtain_auth_token
from rest_framework.routers import DefaultRouter

from shelf import views

router = DefaultRouter()
router.register("books", views.BookViewSet, basename="book")
router.register("scans", views.ScanViewSet)

urlpatterns = [
    path("api/", include(router.urls)),
    path("api/stock/", views.Stock.as_view()),
    path("api/arrivals/", views.Arrivals.as_view()),
    path("api/token/", obtain_auth_token),
    path("api/schema/", SpectacularAPIView.as_view()),
]
