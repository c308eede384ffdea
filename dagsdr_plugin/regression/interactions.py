from .columns import MAX_PRODUCT_LEVELS  # noqa
