"""Where a CPU tensor starts, what it meets, and what is decided about it."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from torchfix_codemods.claims import CERTAIN, Claim
from torchfix_codemods.facts.activations import outermost_caller
from torchfix_codemods.facts.cases import Kind
from torchfix_codemods.facts.clashes import Contact, Meeting
from torchfix_codemods.facts.fate import Fate
from torchfix_codemods.facts.operations import Operation
from torchfix_codemods.subjects.device.naming import Source
from torchfix_codemods.syntax.index import Scope

# No array is on a device, so whatever has a shape there is a tensor.
SHAPED = (Kind.TENSOR, Kind.SHAPED)


class Origin(NamedTuple):
    """Where a tensor comes to be on the CPU: an expression, or the target of an assignment."""

    node: ast.expr
    has_axes: bool = True
    is_random: bool = False
    is_placeholder: bool = False
    # Its views and casts have axes too, though nothing shows its rank.
    is_batch: bool = False


class Clash(NamedTuple):
    meeting: Meeting
    # That the partner is on a GPU when the program runs on one.
    claim: Claim
    # The new tensor has no axes, or may have none, where that is legal on the CPU.
    is_excused: bool = False
    # It happens in the function that makes the tensor, or in one which that calls.
    is_at_home: bool = False

    @property
    def contact(self) -> Contact:
        return self.meeting.contact

    @property
    def node(self) -> ast.expr:
        return self.meeting.arrival.node

    @property
    def partner(self) -> ast.expr:
        return self.meeting.partner


@dataclass
class Journey:
    fate: Fate
    meetings: list[Clash] = field(default_factory=list)
    # Only other functions move it, and its own is written for any device.
    is_moved_too_late: bool = False
    # The functions in which it is moved.
    movers: set[Scope] = field(default_factory=set)
    # As by `batch[key] = batch[key].to(device)`, after which the container's old items are gone.
    is_replaced: bool = False
    # It has reached a use both moved and unmoved, so a test chooses. What is computed there hides that.
    is_chosen: bool = False
    # Other tensors are sent to where it is.
    is_followed: bool = False
    host_uses: list[ast.AST] = field(default_factory=list)
    indexes: bool = False
    # Device tensors are assigned into it, which copies them to the CPU.
    is_filled: bool = False
    # Uses whose needs are not known: unseen callables, and partners that may be anywhere.
    doubts: list[ast.AST] = field(default_factory=list)
    # Other new tensors that it is combined with, and that have to move with it.
    companions: list[ast.AST] = field(default_factory=list)

    @property
    def is_moved(self) -> bool:
        return bool(self.movers) or self.is_chosen or self.is_followed

    @property
    def clashes(self) -> list[Clash]:
        """The meetings that fail on a GPU, the surest first. A move elsewhere speaks against a mere guess."""
        found = [one for one in self.meetings if not (one.is_excused or self.is_replaced)]
        found = [
            one
            for one in found
            if one.claim.is_certain or not self.is_moved or (self.is_moved_too_late and self._is_apart(one))
        ]
        return sorted(found, key=lambda one: one.contact in (Contact.BESIDE, Contact.STORE))

    def _is_apart(self, clash: Clash) -> bool:
        """It comes before any move, or in another caller than those that move the result."""
        is_returned = not (self.fate.stores or self.is_chosen or self.is_followed)
        is_returned &= clash.contact is not Contact.BESIDE and not self.fate.reaching("registers")
        moves = (outermost_caller(one.node, one.frame) for one in self.fate.reaching("move"))
        return clash.is_at_home or (is_returned and clash.meeting.start not in {*self.movers, *moves})


class Verdict(NamedTuple):
    factory: Operation
    clash: Clash | None
    # That it belongs on the device.
    because: Claim
    source: Source | None = None
    # That no other use minds the move.
    keeps_results: Claim = CERTAIN
    # Why it cannot be made on the device, with the place that shows it.
    obstacle: tuple[ast.AST, str] | None = None
    # The other factories that are combined with it: moving only some would break the program.
    companions: "tuple[Verdict, ...]" = ()
