"""Arrow's many types, as the few that all of its kernels take."""

from __future__ import annotations

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._io.nested import is_list


def plain_column(origin: str, column: pa.Array, field: pa.Field) -> pa.Array:
    try:
        return _plain(column, field.metadata or {})
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, ImportError) as error:
        raise ValueError(
            f"{origin}, column {field.name!r}: cannot read its {field.type} values ({error})"
        ) from error


def without_views(column: pa.Array) -> pa.Array:
    """Polars' text comes as views, at any depth, and Arrow cannot pick rows of those."""
    kind = _without_views(column.type)
    return column if kind == column.type else column.cast(kind)


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if is_list(kind) and (items := _without_views(kind.value_type)) != kind.value_type:
        return pa.large_list(items)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    return _VIEWS.get(kind, kind)


def _plain(column: pa.Array, metadata: dict[bytes, bytes]) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        values = _plain(column.dictionary, metadata)
        if pa.types.is_dictionary(values.type):
            return values.take(column.indices)
        # Older versions of NumPy cannot `take` at uint64.
        codes = (
            column.indices.view(pa.int64()) if kind.index_type == pa.uint64() else column.indices
        )
        return pa.DictionaryArray.from_arrays(codes, values, safe=False)
    if isinstance(kind, pa.BaseExtensionType):
        return _extension(
            column, kind.extension_name, getattr(kind, "__arrow_ext_serialize__", bytes)()
        )
    # An extension whose library has not been imported arrives as its storage.
    if (name := metadata.get(b"ARROW:extension:name", b"").decode()) in _PANDAS_TYPES:
        return _as_pandas_prints(column, name, metadata[b"ARROW:extension:metadata"])
    if pa.types.is_run_end_encoded(kind):
        return _plain(without_views(pc.run_end_decode(column)), {})
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return column.cast(pa.decimal128(kind.precision, kind.scale))
    # To microseconds fails, where Python's `time` would drop digits.
    return column.cast(pa.time64("us")) if kind == pa.time64("ns") else column


def _extension(column: pa.ExtensionArray, name: str, parameters: bytes) -> pa.Array:
    if name == "arrow.bool8":
        return pc.not_equal(column.storage, 0)
    if name == "arrow.fixed_shape_tensor" and len(column.type.shape) == 1:
        return column.storage
    if name in _PANDAS_TYPES:
        return _as_pandas_prints(column.storage, name, parameters)
    if name not in ("arrow.uuid", "arrow.json"):
        raise pa.ArrowNotImplementedError("cast it to numbers or text first")
    return pa.array([None if v is None else str(v) for v in column.to_pylist()], pa.string())


def _as_pandas_prints(storage: pa.Array, name: str, parameters: bytes) -> pa.Array:
    import pandas as pd

    settings = json.loads(parameters)
    present = storage.drop_null()
    # By way of its columns, since pandas would make an object of each interval to tell them apart.
    columns = present.flatten() if storage.type.num_fields else [present]
    ends = pd.DataFrame({at: part.to_pandas() for at, part in enumerate(columns)}, copy=False)
    by_value = ends.groupby([*ends], sort=False, dropna=False)
    distinct = by_value.head(1)
    if name == "pandas.period":
        values = pd.PeriodIndex.from_ordinals(distinct[0].to_numpy(), freq=settings["freq"])
    else:
        values = pd.IntervalIndex.from_arrays(distinct[0], distinct[1], settings["closed"])
    codes = np.full(len(storage), -1)
    codes[storage.is_valid().to_numpy(zero_copy_only=False)] = by_value.ngroup()
    texts = [None if pd.isna(value) else str(value) for value in values]
    return pa.DictionaryArray.from_arrays(
        pa.array(codes, mask=codes < 0), pa.array(texts, pa.string())
    )


_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_PANDAS_TYPES = ("pandas.period", "pandas.interval")
