"""Inputs of awkward shapes, each as a function of its size."""

from . import dependencies, diffs, objects, sources, workspaces
from .model import SHAPES, Input, Shape

__all__ = ["SHAPES", "Input", "Shape", "dependencies", "diffs", "objects", "sources", "workspaces"]
