import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from torchfix_codemods.kit import (
    CERTAIN,
    CRASH,
    About,
    Arrival,
    Case,
    Claim,
    Context,
    Edits,
    Kind,
    Operation,
    Repair,
    Report,
    Reports,
    Role,
    batches,
    brief,
    edit,
    errors,
    models,
    observed,
    precision,
    rule,
    same_graph,
    syntax,
)
from torchfix_codemods.rules.precision import _seen

_GIVE_FLOAT64 = ("numpy", "pandas", "sklearn", "scipy")
_NAME_FLOAT64 = frozenset({"float64", "double", "DoubleTensor"})
_ASKED_FOR = Claim.possible("the code asks for float64, so the model may be meant to have it too")
_FROM_AFAR = Claim.possible("the batch may be changed on its way from the loader")
_WIDE_SAMPLES = frozenset({"float64", "default number"})
_AS_READ = Claim.possible("its dtype depends on the data that is read")


class _Source(NamedTuple):
    starts: tuple[ast.expr, ...]
    # For every caller.
    is_double: Claim
    cases: list[Case]


@rule(
    "TOR822",
    "float64-meets-float32",
    CRASH,
    errors=errors.DTYPE_MISMATCH,
    unless=[*errors.NAMES_INTEGERS, *errors.NAMES_HALF],
)
def float64_meets_float32(context: Context) -> Reports:
    """float64 data from NumPy meets the float32 weights of a model.

    NumPy computes in float64, and so do pandas, scikit-learn, and `/ 255` on an image's array.
    `from_numpy`, `torch.tensor` and a `DataLoader` keep that, and a loader also
    makes float64 of Python's floats:

        RuntimeError: mat1 and mat2 must have the same dtype, but got Double and Float
        RuntimeError: Found dtype Double but expected Float

    The second comes from `binary_cross_entropy`, and from the backward pass of `huber_loss` or, on torch 2.5,
    of `mse_loss`. Class weights, a buffer or an embedding's table in float64 fail in the same way.
    The rule is quiet if anything casts the data, or the project runs a model in float64. It does not know the
    dtype of an array that `np.load` reads.

    ## Example

    ```python
    features = torch.from_numpy(np.random.normal(size=(8, 2)))  # gains .float()
    model(features)
    ```

    ## Fix safety

    Safe if the data is certain to be float64 and always reaches a layer, and the project casts no tensor to
    float64, replaces no weight and builds no layer with a dtype.
    Otherwise other code, or the model itself, may want that precision.
    """
    for source in _sources(context):
        yield from _reported(context, source)
    for fault in context.faults("float64-data"):
        node, repair = fault.node, _seen.cast_at_clashes(fault)
        is_made = isinstance(node, ast.Call) and context.operation_at(node) is not None
        if isinstance(node, ast.expr) and fault.details["wanted"] == "float32":
            if is_made or observed.is_one_tensor(fault):
                repair = Repair(
                    "cast it with `.float()`", partial(_cast, (node,)), keeps_results=observed.ONLY_SEEN
                )
        yield Report.seen(fault, repair)


def _reported(context: Context, source: _Source) -> Reports:
    program, (starts, is_double, cases) = context.program, source
    widens = is_double is not _AS_READ and _has_axes(context, starts[0])
    carrier = precision.keeps_width if widens else precision.keeps_own_width
    arrivals = precision.arrivals_of(program, starts, carrier)
    arrivals += [Arrival(one, None, (), None, None) for one in starts if _is_given_to_a_weight(one)]
    if precision.may_be_cast(program, arrivals):
        return
    if is_double is _ASKED_FOR:
        arrivals = [one for one in arrivals if not precision.same_dtype_as(program, one)]
    refusals = [
        (one, claim)
        for one in arrivals
        if (claim := _refuses(context, one)).is_probable and _may_fail(context, one)
    ]
    if not refusals or precision.may_have_wide_models(program):
        return
    weights = [one for one in arrivals if precision.becomes_weight(program, one)]
    is_in_model = bool(weights) or any(one.has("registers") for one in arrivals)
    if precision.narrows_models(program) if is_in_model else precision.may_have_wide_weights(program):
        return
    if any(precision.may_be_recast(program, case) for case in cases):
        return
    start, (first, because) = starts[0], refusals[0]
    taker = syntax.call_taking(first.node) or first.node
    always = Claim.any(
        claim & _is_sure_to_fail(context, starts, one)
        for one, claim in refusals
        if _always_reaches(start, one) and not is_in_model
    )
    origins = sorted({one for case in cases for one in case.dtype.origins}, key=syntax.position)
    yield Report(
        start,
        f"`{brief(start)}` is float64, and `{brief(taker)}` needs the float32 of the model's weights",
        Repair(
            "cast it with `.float()`",
            partial(_cast, starts),
            needs=[is_double],
            keeps_results=always.otherwise("other uses may want its precision")
            & precision.never_widens(program)
            & models.weights_keep_their_dtype(program),
        ),
        [
            (taker, "this takes float32"),
            *((call, "it is handed on here") for call in precision.route_of(first)[1:][-1:]),
            *((one, "it comes from here") for one in origins[:1] if not syntax.contains(start, one)),
        ],
        because=because & Claim.likely("the model is taken to be float32") & _unconverted(context, first),
    )


def _is_given_to_a_weight(value: ast.expr) -> bool:
    return "data" in map(syntax.last_name, syntax.stored_targets(syntax.parent(value)))


def _unconverted(context: Context, arrival: Arrival) -> Claim:
    """The layers before the first weights have been looked into, which leaves hooks and decorators."""
    return models.arrives_as_given(context.program, arrival._replace(operation=None))


def _always_reaches(start: ast.expr, arrival: Arrival) -> bool:
    """What a function returns or stores may also go to callers that work."""
    route = precision.route_of(arrival)
    is_near = syntax.scope_of(route[-1]) is syntax.scope_of(start)
    return is_near and arrival.follows(start) and not any(map(precision.may_fail_quietly, route))


def _is_sure_to_fail(context: Context, starts: tuple[ast.expr, ...], arrival: Arrival) -> Claim:
    """A float32 tensor stays so beside one number of the data, and a later torch takes more targets."""
    if arrival.has("one-dtype-until-2.6"):
        return Claim.possible("from torch 2.6 this loss takes it, and works in its precision")
    if arrival in precision.arrivals_of(context.program, starts, precision.keeps_own_width):
        return CERTAIN
    steps = precision.arrivals_of(context.program, starts, precision.keeps_width)
    is_reduced = any(one.has("reduction") or (one.operation and one.operation.name == "[]") for one in steps)
    return Claim.shown(not is_reduced, "only a single number of it may get there, which works")


def _may_fail(context: Context, arrival: Arrival) -> bool:
    """The error is not expected, and the data is not float64 only on the ways to other uses."""
    if any(map(precision.is_meant_to_fail, precision.route_of(arrival))):
        return False
    cases = context.facts_of(arrival.node, arrival.frame, About.DTYPE).local
    return any(case.dtype.name not in ("default", "float32") or case.more for case in cases)


def _has_axes(context: Context, start: ast.expr) -> bool:
    """A single float64 number leaves a float32 tensor as it is."""
    made = context.operation_at(start)
    if made is None or not made.has("converts"):
        return True
    return any(case.has_axes for case in context.facts_of(start).local)


def _sources(context: Context) -> Iterator[_Source]:
    program, module = context.program, context.module
    is_small = models.has_few_models(program)
    has_arrays = is_small or any(map(module.imports_like, _GIVE_FLOAT64))
    for made in context.operations("factory") if has_arrays else ():
        if (
            made.row.dtype == "data"
            and not made.in_role(Role.DTYPE)
            and (is_small or _is_worth_following(made))
        ):
            facts = context.facts_of(made.node, about=About.DTYPE)
            cases, may_follow = facts.local, is_small or syntax.call_taking(made.node) is None
            if may_follow and any(case.more for case in cases) and not precision.has_wide_models(program):
                cases = tuple(facts.until(lambda case: bool(case.dtype.name)))
            if wide := [case for case in cases if case.dtype.name == "float64"]:
                yield _Source((made.call,), facts.always(dtype="floating"), wide)
            elif wide := [case for case in cases if case.dtype.name == precision.WIDE]:
                yield _Source((made.call,), _AS_READ, wide)
    is_named = is_small or not _NAME_FLOAT64.isdisjoint({*module.attributes, *module.scope.bindings})
    for made in context.operations("factory", "cast") if is_named else ():
        if precision.asks_for_float64(program, made) and not models.own_model_class(program, made.node):
            yield _Source((made.call,), _ASKED_FOR, [])
    near = batches.batches(program)
    for batch in (*near, *precision.far_batches(program)):
        samples = batches.samples(program, batch, About.DTYPE)
        names = {
            case.dtype.name if case.kind is not Kind.NUMBER else f"{case.dtype.name} number"
            for case in samples
        }
        is_double = Claim.shown(names <= _WIDE_SAMPLES, "it may be no float tensor")
        # The order of a list of transforms is not followed, so a cast among them may be the last.
        is_wide = names & _WIDE_SAMPLES and names.isdisjoint(("float32", "default"))
        if batch not in near:
            is_wide, is_double = is_wide and is_double.is_certain, _FROM_AFAR
        if (is_wide or names == {precision.WIDE}) and not precision.may_be_cast_before(program, batch):
            yield _Source(batch.starts, is_double if is_wide else _AS_READ, samples)


def _is_worth_following(made: Operation) -> bool:
    """Most tensors are made of a few numbers, or of a constructor's settings."""
    data, scope = made.in_role(Role.DATA), syntax.scope_of(made.node)
    names = [one for node in data for one in ast.walk(node) if isinstance(one, ast.Name)]
    if scope.name == "__init__" and made.name != "from_numpy":
        names = [one for one in names if not any(isinstance(b, ast.arg) for b in syntax.definitions(one))]
    return bool(names)


def _refuses(context: Context, arrival: Arrival) -> Claim:
    loss = arrival.operation
    if arrival.role is Role.MASK:
        return Claim.of(False)
    if precision.becomes_weight(context.program, arrival):
        return Claim.likely("it is taken to be used with the other weights")
    if others := precision.same_dtype_as(context.program, arrival):
        return Claim.any(_is_narrow(context, node, arrival) for node in others)
    if loss is None or not loss.has("loss"):
        return precision.meets_weights(context.program, arrival)
    is_strict = loss.has("one-dtype") or (loss.has("one-dtype-until-2.6") and context.target < (2, 6))
    if not is_strict or loss.input in (None, arrival.node) or loss.input is None:
        return Claim.of(False)
    fails_at_once = loss.has("floating-target")
    if not fails_at_once and not context.fate_of(loss.call, same_graph, arrival.frame).reaching("backward"):
        return Claim.of(False)
    output = context.facts_of(loss.input, arrival.frame, About.DTYPE).local
    return Claim.of(all(case.dtype.same_as == "weights" for case in output))


def _is_narrow(context: Context, node: ast.expr, arrival: Arrival) -> Claim:
    facts = context.facts_of(node, arrival.frame, About.DTYPE)
    made = (
        one
        for case in facts.local
        for origin in case.dtype.origins
        for one in ast.walk(syntax.statement_of(origin))
    )
    # One that is made to follow another's device is to follow its dtype too, which is another rule's fix.
    if any(
        isinstance(one, ast.Attribute) and one.attr == "device" and not syntax.is_self(one.value)
        for one in made
    ):
        return Claim.of(False)
    if facts.always(kind=Kind.TENSOR, dtype="float32").is_certain:
        return CERTAIN
    is_narrow = all(
        case.kind is Kind.TENSOR
        and (case.dtype.same_as == "weights" or case.dtype.name in ("default", "float32"))
        for case in facts.local
    )
    is_narrow = is_narrow and models.weights_keep_their_dtype(context.program).is_certain
    return Claim.likely(f"`{brief(node)}` is taken to be float32") if is_narrow else Claim.of(False)


def _cast(starts: tuple[ast.expr, ...]) -> Edits:
    first, statement = starts[0], syntax.statement_of(starts[0])
    if not isinstance(first, ast.Name):
        if isinstance(first, ast.Call) and syntax.last_name(first.func) in ("double", "DoubleTensor"):
            if isinstance(first.func, ast.Attribute):
                return edit.rename(first.func, "float" if first.func.attr == "double" else "FloatTensor")
        if isinstance(first, ast.Call) and any(
            item.arg in ("requires_grad", "dtype") for item in first.keywords
        ):
            dtype, imports = edit.ensure_import(first, "torch.float32")
            return [*imports, *edit.set_keyword(first, "dtype", dtype)]
        return [item for start in starts for item in edit.append_call(start, "float()")]
    line = f"{first.id} = {first.id}.float()"
    return (
        edit.insert_before(statement.body[0], line)
        if isinstance(statement, ast.For)
        else edit.insert_after(statement, line)
    )
