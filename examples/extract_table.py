"""Reads the products on a page as typed data: extract_table.py URL"""

import sys

from pydantic import BaseModel

from glovebox import Glovebox


class Product(BaseModel):
    name: str
    price: float
    in_stock: bool


with Glovebox() as glovebox:
    done = glovebox.run("list the products on this page", url=sys.argv[1], output=list[Product])

for product in sorted(done.output, key=lambda each: each.price):
    print(f"{product.price:8.2f}  {product.name}{'' if product.in_stock else ' (sold out)'}")
