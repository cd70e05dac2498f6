import ast
from functools import partial

from torchfix_codemods.kit import (
    CERTAIN,
    CRASH,
    Claim,
    Context,
    Edits,
    Kind,
    Repair,
    Report,
    Reports,
    Role,
    brief,
    edit,
    libraries,
    models,
    observed,
    precision,
    rule,
    syntax,
)
from torchfix_codemods.rules.precision import _by_hand


@rule(
    "TOR801",
    "mask-dtype",
    CRASH,
    errors=[
        "invalid dtype for bias",
        "Expected attn_mask dtype to be bool or",
        "Input dtypes must be the same",
        "only bool and floating types of ... are supported",
        "Only float, byte, and bool types are supported for attn_mask",
    ],
)
def mask_dtype(context: Context) -> Reports:
    """An attention mask has a fixed dtype, and the query can have another.

    A mask from a factory, `.float()` or `generate_square_subsequent_mask` is float32, and `model.half()` does
    not reach it. Depending on the kernel, attention then fails with one of:

        RuntimeError: invalid dtype for bias - should match query's dtype
        RuntimeError: Expected attn_mask dtype to be bool or float or to match query dtype
        RuntimeError: Input dtypes must be the same

    With a float64 query on the CPU the result is silently wrong. The rule covers
    `scaled_dot_product_attention`, `MultiheadAttention`, the `Transformer` layers, `baddbmm` and xformers.
    It is quiet on bool masks, buffers, masks that are cast already or whose origin is unknown, and programs
    that use only float32 or `torch.autocast`, which casts the mask itself. So it is under
    `sdpa_kernel(SDPBackend.MATH)`, which takes a float32 mask as it is.

    In attention that is written out, such a mask makes the scores float32, and their product with the values
    fails. That is reported where the project casts its models to half precision.

    ## Example

    ```python
    mask = torch.full((n, n), float("-inf")).triu(1)
    F.scaled_dot_product_attention(q, k, v, attn_mask=mask)  # becomes mask.to(q.dtype)
    ```

    ## Fix safety

    | The mask is | The fix | Level |
    |---|---|---|
    | float | `mask.to(q.dtype)` | safe |
    | perhaps None or bool | the cast under a guard: a bool mask cast to float masks nothing | safe |
    | filled with -1e9, `finfo.min` or the unknown | cast and clamp: -inf makes full rows NaN | unsafe |
    | a bias that grows with the position, not the distance | the cast, which rounds it | unsafe |
    | 0 and 1, into SDPA | `.bool()` | unsafe |
    | integers with a negative fill | the cast | unsafe |
    | integers, into a layer | none: True means attend in SDPA and ignore in the layers | |
    | added to scores by hand | the weights are cast to the values' dtype | unsafe |
    | of unknown origin | the guarded cast, with `--aggressive` | unsafe |

    Under apex O1 the query turns half inside `MultiheadAttention`, so no cast outside it helps. The unsafe
    fix there is `need_weights=True`, which avoids the fused kernel; the lasting repair is `torch.autocast`.
    """
    for attention in precision.attention_calls(context.program):
        masks = [precision.mask_of(context.program, node) for node in attention.masks]
        if report := _under_apex(context, attention, masks):
            yield report
        for mask in masks:
            if report := _integer(context, attention, mask) or _float(context, attention, mask):
                yield report
    yield from _by_hand.widened_scores(context)
    for fault in context.faults("mask-dtype"):
        yield Report.seen(fault, _as_seen(context, fault))


def _as_seen(context: Context, fault: observed.Fault) -> Repair | str | None:
    """The source may not show that the call is attention, nor what else the mask can be."""
    place, node = fault.places[0], fault.node
    if not isinstance(node, ast.expr) or node is place.node or "float" not in fault.details["mask"]:
        return None
    mask, operation = precision.mask_of(context.program, node), context.operation_at(place.node)
    if operation and operation.has("attention") and (inputs := operation.in_role(Role.TENSOR)):
        return _cast(context, precision.Attention(operation, [node], inputs), mask, CERTAIN)
    if query := observed.beside(place):
        fits = precision.fills_fit_half(context.program, mask)
        edits = partial(_cast_edits, context, mask, query, fits)
        return Repair(f"cast it to `{brief(query)}.dtype`", edits, keeps_results=observed.ONLY_SEEN)
    return None


def _origin(node: ast.AST | None, mask: precision.Mask) -> list[tuple[ast.AST, str]]:
    return [(node, "the mask gets its dtype here")] if node and node is not mask.node else []


def _float(context: Context, attention: precision.Attention, mask: precision.Mask) -> Report | None:
    if attention.takes_any_float or precision.may_be_bias(context.program, attention, mask):
        return None
    if mask.fixed:
        because, cause = precision.query_differs(context.program, attention, mask)
        # Cast to a dtype that the callers in sight happen to fix.
        attributes = (node.attr for node in ast.walk(mask.node) if isinstance(node, ast.Attribute))
        if not because.is_probable and "dtype" in attributes:
            return None
        name = mask.fixed.dtype.name.replace("default", "float32")
        message = (
            f"the mask `{brief(mask.node)}` is always {name}, but {cause}; attention needs both in one dtype"
        )
    elif context.aggressive and not mask.is_cast and not mask.facts.ever(dtype="floating").is_false:
        message = f"nothing shows that the mask `{brief(mask.node)}` has the query's dtype"
        because = Claim.possible("its dtype is not known")
    else:
        return None
    related = _origin(precision.origin_of(mask.fixed), mask)
    return Report(mask.node, message, _cast(context, attention, mask, CERTAIN), related, because=because)


def _cast(
    context: Context, attention: precision.Attention, mask: precision.Mask, keeps: Claim
) -> Repair | str:
    query = precision.with_query_dtype(context.program, attention)
    if query is None:
        return "query, key and value are all expressions; name one, and cast the mask to its dtype"
    fits = precision.fills_fit_half(context.program, mask)
    description = f"cast it to `{brief(query)}.dtype`" + ("" if fits.is_certain else " and clamp it")
    keeps &= fits & precision.survives_rounding(context.program, mask)
    return Repair(description, partial(_cast_edits, context, mask, query, fits), keeps_results=keeps)


def _cast_edits(context: Context, mask: precision.Mask, query: ast.expr, fits: Claim) -> Edits:
    """Under a guard if the mask may be None or bool: a bool mask cast to float runs, and masks nothing."""
    cast, holes = "to({query}.dtype)", {"query": query, "mask": mask.node}
    if not fits.is_certain:
        finfo, imports = edit.ensure_import(mask.node, "torch.finfo")
        yield models.is_not_compiled(context.program, mask.node)
        yield from imports
        cast += f".clamp(min={finfo}({{query}}.dtype).min)"
    is_there = mask.facts.never(kind=Kind.NONE).is_certain
    is_number = mask.facts.for_all(
        lambda case: Claim.shown(case.kind is Kind.NONE or case.dtype.name not in ("", "bool"), "")
    )
    is_own = libraries.is_undisturbed(context.program, mask.node)
    if not is_own.is_certain and syntax.path_of(mask.node):
        is_there, is_number = False, is_own
    if is_there and is_number.is_certain:
        yield is_own
        yield from edit.append_call(mask.node, cast, query=query)
        return
    yield Claim.of(
        syntax.path_of(mask.node),
        "the mask may be None or bool, and a guard would evaluate the expression twice",
    )
    if is_number.is_certain:
        yield from edit.replace(mask.node, f"None if {{mask}} is None else {{mask}}.{cast}", **holes)
    else:
        test = ("" if is_there else "{mask} is not None and ") + "{mask}.is_floating_point()"
        yield from edit.replace(mask.node, f"{{mask}}.{cast} if {test} else {{mask}}", **holes)


def _integer(context: Context, attention: precision.Attention, mask: precision.Mask) -> Report | None:
    if mask.integer is None or attention.operation.has("additive") or mask.is_cast:
        return None
    repair: Repair | str = (
        "True means ignore in this layer: pass `mask == 0` if 1 means keep, else `mask.bool()`"
    )
    if precision.has_negative_fill(context.program, mask):
        repair = "it is added to the scores; make it in the query's dtype"
        if mask.facts.always(dtype="integer").is_probable:
            repair = _cast(context, attention, mask, Claim.possible("it is taken to be added to the scores"))
    elif attention.operation.has("true-attends"):
        is_whole = mask.facts.for_all(
            lambda case: Claim.of(not case.may_be_tensor or (case.dtype.name and not case.dtype.is_floating))
        )
        repair = Repair(
            "make it bool",
            partial(_as_bool, mask),
            needs=[is_whole.otherwise("it is not always an integer mask; convert it where it is made")],
            keeps_results=Claim.possible("1 is taken to mean attend"),
        )
    name = mask.integer.dtype.name
    message = f"the mask `{brief(mask.node)}` is {name}, and attention takes only bool and float masks"
    because = mask.facts.ever(dtype="integer")
    return Report(
        mask.node, message, repair, _origin(precision.origin_of(mask.integer), mask), because=because
    )


def _as_bool(mask: precision.Mask) -> Edits:
    if mask.facts.never(kind=Kind.NONE).is_certain:
        return edit.append_call(mask.node, "bool()")
    once = Claim.of(syntax.path_of(mask.node), "it may be None; convert it where it is made")
    return [once, *edit.replace(mask.node, "None if {mask} is None else {mask}.bool()", mask=mask.node)]


def _under_apex(
    context: Context, attention: precision.Attention, masks: list[precision.Mask]
) -> Report | None:
    if (flag := attention.discarded_weights) is None or not precision.uses_apex_amp(context.program):
        return None
    if (mask := next((mask for mask in masks if mask.additive), None)) is None:
        return None
    return Report(
        attention.operation.node,
        "under apex O1 the query turns half inside the layer while the mask stays float32, which the "
        "fused kernel refuses whatever the mask is cast to; the lasting repair is `torch.autocast`",
        Repair(
            "pass `need_weights=True`",
            partial(edit.replace, flag, "True"),
            keeps_results=Claim.possible("it takes a slower path, which apex casts"),
        ),
        _origin(mask.additive, mask),
        because=Claim.likely("the level of apex's `amp` is taken to be O1"),
    )
