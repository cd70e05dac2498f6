import ast
from functools import partial

from torchfix_codemods.kit import (
    CRASH,
    Claim,
    Context,
    Edits,
    Repair,
    Report,
    Reports,
    brief,
    edit,
    flows,
    named,
    rule,
    syntax,
    training,
)

_READ_TO_THE_END = ("list", "tuple", "set", "dict", "sorted", "sum")


@rule("TOR732", "parameters-used-up", CRASH, errors=["optimizer got an empty parameter list"])
def parameters_used_up(context: Context) -> Reports:
    """The result of `model.parameters()` is read twice, and is empty the second time.

    It is an iterator. After a count, a loop or another optimizer has read it, an optimizer refuses it, and
    clipping does nothing:

        ValueError: optimizer got an empty parameter list

    ## Example

    ```python
    trainable = filter(lambda p: p.requires_grad, model.parameters())  # gets list(...) around it
    print(sum(p.numel() for p in trainable))
    optimizer = torch.optim.Adam(trainable)
    ```

    ## Fix safety

    Unsafe: the second reader starts to see the parameters.
    """
    calls = flows.calls_named(context.module, named("lists-parameters"))
    for made in flows.distinct(filter(None, (_iterator(context, call) for call in calls))):
        trail = flows.follow(context.program, made, None, False)
        uses = [use for use in trail.uses if _readers(context, use)]
        packed = [use.node for use in uses if use.keys]
        lifted = [(_within(use, syntax.scope_of(made)), use.node) for use in uses]
        readers = sorted(((at, node) for at, node in lifted if at), key=lambda pair: syntax.position(pair[0]))
        for index, (at, node) in enumerate(readers):
            is_repeated = any(not syntax.contains(loop, made) for loop in syntax.loops_around(at))
            tests = {*syntax.guards(at), *(_tests_before_packing(made) if node in packed else ())}
            opposites = {found.opposite for found in tests}
            earlier = [
                one for one, _ in readers[:index] if one is not at and _comes_first(one, at, opposites)
            ]
            if earlier or (is_repeated and not syntax.guards(at)):
                yield Report(
                    made,
                    f"`{brief(made)}` can be read once, and is empty on line {syntax.line_of(at)}",
                    Repair(
                        "make it a list",
                        partial(_listed, made),
                        keeps_results=Claim.possible("the second reader starts to see the parameters"),
                    ),
                    [(node, "it is empty here"), *((one, "this reads it first") for one in earlier[:1])],
                )
                break


def _iterator(context: Context, call: ast.Call) -> ast.expr | None:
    """The iterator over these parameters that is given a name."""
    node: ast.AST = call
    while not isinstance(holder := syntax.parent(node), ast.Assign):
        if isinstance(holder, ast.comprehension) and isinstance(syntax.parent(holder), ast.GeneratorExp):
            holder = syntax.parent(holder)
        elif not (isinstance(holder, ast.Call) and syntax.last_name(holder.func) in ("filter", "chain")):
            return None
        node = holder
    is_torchs = syntax.receiver_of(call) and context.module.imports_like("torch")
    is_own = node is call and flows.callees(context.program, call, None)
    return holder.value if is_torchs and not is_own else None


def _readers(context: Context, use: flows.Use) -> bool:
    """It is read to its end here, or a parameter group that holds it is."""
    holder, call = syntax.parent(use.node), syntax.call_taking(use.node)
    if call and training.given_parameters(context.program, call, use.frame) is use.node:
        return use.keys[-1:] in ((), ("params",))
    if use.keys:
        return False
    if isinstance(holder, ast.For):
        return not any(isinstance(one, ast.Break | ast.Return) for one in ast.walk(holder))
    if isinstance(holder, ast.comprehension):
        whole = syntax.parent(holder)
        call = syntax.call_taking(whole)
        if not isinstance(whole, ast.GeneratorExp):
            return True
    return call is not None and syntax.last_name(call.func) in (*_READ_TO_THE_END, *named("clips"))


def _tests_before_packing(made: ast.expr) -> set[syntax.Condition]:
    """Those that hold wherever the iterator is put into a parameter group."""
    names = (one for one in syntax.stored_targets(syntax.parent(made)) if isinstance(one, ast.Name))
    own = (read for one in names for read in syntax.reads(one, one.id))
    packed = [node for node in own if isinstance(syntax.parent(node), ast.Dict | ast.keyword)]
    return set.intersection(*(set(syntax.guards(node)) for node in packed)) if packed else set()


def _within(use: flows.Use, scope: syntax.Scope) -> ast.AST | None:
    """The use, or the call in this scope that leads to it."""
    node: ast.AST | None = use.node
    frame = use.frame
    while node is not None and syntax.scope_of(node) is not scope:
        if frame is None or syntax.guards(node):
            return None
        node, frame = frame.call, frame.caller
    return node


def _comes_first(first: ast.AST, second: ast.AST, opposites: set[syntax.Condition]) -> bool:
    # Of two `if` statements that choose an optimizer, only one runs.
    is_chosen = not set(syntax.guards(first)) <= set(syntax.guards(second))
    return (
        opposites.isdisjoint(syntax.guards(first))
        and not (is_chosen and syntax.guards(second))
        and not any(isinstance(one, ast.Try | ast.Match) for one in syntax.ancestors(first))
    )


def _listed(made: ast.expr) -> Edits:
    return edit.replace(made, "{name}({items})", name=edit.builtin(made, "list"), items=made)
