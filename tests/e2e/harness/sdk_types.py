"""Holds a request to the types of its provider's official SDK, and refuses any member that they lack."""

import collections.abc
import functools
import importlib
import types
import typing

import typing_extensions

MESSAGES = "anthropic.types.message_create_params:MessageCreateParamsStreaming"
CHAT = "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming"
RESPONSES = "openai.types.responses.response_create_params:ResponseCreateParamsStreaming"
MISTRAL = "mistralai.client.models.chatcompletionstreamrequest:ChatCompletionStreamRequestTypedDict"
LISTS = (list, collections.abc.Iterable, collections.abc.Sequence)


def mistake_in(request, type_name):
    """Where the request first departs from the type, or None. The SDK is imported late, as that is slow."""
    module, name = type_name.split(":")
    return _mistake(request, getattr(importlib.import_module(module), name), "request")


@functools.cache
def _members(kind):
    hints = typing_extensions.get_type_hints(kind, include_extras=True)
    wrappers = {name: typing.get_origin(hint) for name, hint in hints.items()}
    required = {
        name
        for name, wrapper in wrappers.items()
        if wrapper is typing.Required
        or (wrapper is not typing.NotRequired and name in kind.__required_keys__)
    }
    return hints, required


def _first(mistakes):
    return next(filter(None, mistakes), None)


def _mistake_in_object(value, kind, path):
    hints, required = _members(kind)
    if wrong := (value.keys() - hints.keys()) | (required - value.keys()):
        return f"{path}: unknown or missing {sorted(wrong)}"
    return _first(_mistake(inner, hints[name], f"{path}.{name}") for name, inner in value.items())


def _mistake_in_union(value, choices, path):
    mistakes = []
    for choice in choices:
        if not (mistake := _mistake(value, choice, path)):
            return None
        mistakes.append(mistake)
    return max(mistakes, key=lambda mistake: mistake.index(":"))


def _mistake(value, kind, path):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(origin or kind, typing_extensions.TypeAliasType):
        return _mistake_in_union(value, [*arguments, type(None)] if origin else [kind.__value__], path)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return _mistake(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        return _mistake_in_union(value, arguments, path)
    if typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        return _mistake_in_object(value, kind, path)
    if origin in LISTS and isinstance(value, list):
        return _first(_mistake(item, arguments[0], f"{path}[{at}]") for at, item in enumerate(value))
    if origin is dict and isinstance(value, dict):
        return _first(_mistake(inner, arguments[1], f"{path}.{name}") for name, inner in value.items())
    if origin is typing.Literal:
        fits = value in arguments
    else:
        fits = kind in (object, typing.Any, type(value)) or (kind is float and type(value) is int)
    return None if fits else f"{path}: {str(value)[:80]!r} is not {kind}"
