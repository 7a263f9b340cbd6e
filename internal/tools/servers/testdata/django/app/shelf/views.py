from django.db.models import QuerySet
from django.http import FileResponse, StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics, pagination, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request

from shelf.models import Book, Scan


class BookSerializer(serializers.ModelSerializer):
    class Meta:
        model = Book
        fields = "__all__"


class ScanSerializer(serializers.ModelSerializer):
    class Meta:
        model = Scan
        fields = "__all__"


by_shelf = extend_schema(parameters=[OpenApiParameter("shelf", str)])


class Books(generics.GenericAPIView):
    serializer_class = BookSerializer

    def get_queryset(self) -> QuerySet[Book]:
        shelf = self.request.query_params.get("shelf")
        return Book.objects.filter(shelf=shelf) if shelf else Book.objects.all()


@extend_schema_view(list=by_shelf, export=by_shelf)
class BookViewSet(Books, viewsets.ModelViewSet):
    @action(detail=False)
    def export(self, request: Request) -> StreamingHttpResponse:
        rows = (f"{book.title},{book.price}\n" for book in self.get_queryset())
        return StreamingHttpResponse(rows, content_type="text/csv")


@extend_schema_view(get=by_shelf)
class Stock(Books, generics.ListAPIView):
    pagination_class = pagination.LimitOffsetPagination


@extend_schema_view(get=by_shelf)
class Arrivals(Books, generics.ListAPIView):
    pagination_class = pagination.CursorPagination


class ScanViewSet(viewsets.ModelViewSet):
    queryset = Scan.objects.all()
    serializer_class = ScanSerializer

    @action(detail=True)
    def download(self, request: Request, pk: str) -> FileResponse:
        return FileResponse(self.get_object().file.open(), as_attachment=True)
