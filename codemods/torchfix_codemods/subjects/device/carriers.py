"""How far a CPU tensor is followed: the results that are still on the CPU for the same reason."""

from torchfix_codemods.analysis.program import Program
from torchfix_codemods.facts.asking import device_facts
from torchfix_codemods.facts.cases import Kind
from torchfix_codemods.facts.clashes import meetings_at, same_device
from torchfix_codemods.facts.fate import Arrival


def until_it_clashes(program: Program, arrival: Arrival) -> bool:
    """What follows a clash never ran. If a meeting is none, the result is wherever the partner is."""
    meetings = meetings_at(program, arrival) if same_device(program, arrival) else None
    partners = (device_facts(program, one.partner, one.frame).local for one in meetings or ())
    return meetings is not None and not any(
        any(
            case.kind in (Kind.TENSOR, Kind.SHAPED, Kind.MODULE) or case.device.is_accelerator
            for case in cases
        )
        and not any(case.device.is_by_default for case in cases)
        for cases in partners
    )


def until_batch_clashes(program: Program, arrival: Arrival) -> bool:
    """A batch that is mixed with a tensor from anywhere either fails there, or is still on the CPU."""
    if until_it_clashes(program, arrival):
        return True
    if not same_device(program, arrival) or arrival.has("loss", "comparison"):
        return False
    partners = (device_facts(program, one.partner, one.frame).local for one in meetings_at(program, arrival))
    return not any(
        case.device.is_accelerator or case.kind is Kind.MODULE for cases in partners for case in cases
    )


def while_alone(program: Program, arrival: Arrival) -> bool:
    """A scalar that meets anything but numbers and other new tensors takes its device."""
    return same_device(program, arrival) and all(
        case.kind is Kind.NUMBER or case.device.is_by_default
        for meeting in meetings_at(program, arrival)
        for case in device_facts(program, meeting.partner, meeting.frame).local
    )


def same_values(program: Program, arrival: Arrival) -> bool:
    is_elementwise = arrival.operation is not None and arrival.operation.row.rank == "greatest"
    return (is_elementwise or arrival.has("same-values", "cast")) and same_device(program, arrival)
