from django.db import models


class Book(models.Model):
    title = models.CharField(max_length=100, unique=True)
    shelf = models.CharField(max_length=20, blank=True, default="")
    price = models.DecimalField(max_digits=14, decimal_places=2)
    binding = models.CharField(max_length=10, blank=True, choices=[("hard", "Hardback"), ("soft", "Paperback")])
    published = models.DateField(null=True, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("id",)


class Scan(models.Model):
    book = models.ForeignKey(Book, on_delete=models.CASCADE)
    file = models.FileField()

    class Meta:
        ordering = ("id",)
