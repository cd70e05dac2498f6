"""Whatever goes wrong, each file is wholly old or wholly new."""

import os
import signal
import stat

import pytest

from tests.cli.driving import read, torchfix, torchfix_process, write
from tests.cli.programs import TWICE, TWICE_FIXED

PADDING = ("#" * 99 + "\n") * 100
LIMIT_FILE_SIZE = """
import resource
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
"""


def on_event(event, condition, action):
    return f"sys.addaudithook(lambda event, args: event == {event!r} and {condition} and {action})"


def test_mode_is_kept_and_the_time_moves_on():
    write({"a.py": TWICE})
    os.chmod("a.py", 0o751)
    os.utime("a.py", (1, 1))
    torchfix("apply")
    assert (read("a.py"), stat.S_IMODE(os.stat("a.py").st_mode)) == (TWICE_FIXED, 0o751)
    assert os.stat("a.py").st_mtime > 1
    assert os.listdir() == ["a.py"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept():
    write({"a.py": TWICE})
    os.chown("a.py", 1234, 5678)
    torchfix("apply")
    assert (read("a.py"), os.stat("a.py").st_uid, os.stat("a.py").st_gid) == (TWICE_FIXED, 1234, 5678)


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_read_only_and_hard_linked_files_are_refused(options):
    write({"locked.py": TWICE, "shared.py": TWICE, "plain.py": TWICE})
    os.chmod("locked.py", 0o444)
    os.link("shared.py", "../twin")
    ran = torchfix("apply", *options)
    assert ran.status == 2
    assert "locked.py: not written: it is read-only" in ran.err
    assert "shared.py: not written: it has other hard links" in ran.err
    assert "1 problem in 1 file" in ran.out + ran.err
    assert read("locked.py") == read("shared.py") == TWICE


def test_a_link_given_by_name_stays_a_link():
    write({"real/a.py": TWICE})
    os.symlink("real/a.py", "link.py")
    torchfix("apply", "link.py")
    assert (os.readlink("link.py"), read("real/a.py")) == ("real/a.py", TWICE_FIXED)


def test_a_write_that_fails_midway():
    write({"large.py": TWICE + PADDING, "small.py": TWICE})
    ran = torchfix_process("apply", at_start=LIMIT_FILE_SIZE)
    assert ran.refused("large.py", "file too large"), ran.err
    assert (read("large.py"), read("small.py")) == (TWICE + PADDING, TWICE_FIXED)
    assert sorted(os.listdir()) == ["large.py", "small.py"]


def test_a_kill_in_mid_write():
    write({"a.py": TWICE, "large.py": TWICE + PADDING})
    # The kernel then kills the process when the limit is reached, with no chance to clean up.
    ran = torchfix_process(
        "apply", at_start=LIMIT_FILE_SIZE + "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"
    )
    assert ran.status == -signal.SIGXFSZ
    assert (read("a.py"), read("large.py")) == (TWICE_FIXED, TWICE + PADDING)
    assert sorted(name for name in os.listdir() if name.endswith(".py")) == ["a.py", "large.py"]


def test_a_file_saved_during_the_run_keeps_the_edit():
    write({"a.py": TWICE, "b.py": TWICE})
    save = "print('# new', file=open('b.py', 'a'), flush=True)"
    ran = torchfix_process("apply", at_start=on_event("os.rename", "str(args[1]).endswith('a.py')", save))
    assert ran.refused("b.py", "changed on disk"), ran.err
    assert (read("a.py"), read("b.py")) == (TWICE_FIXED, TWICE + "# new\n")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_between_writing_and_replacing(name):
    write({"a.py": TWICE, "b.py": TWICE})
    fault = "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    fault += on_event("os.rename", "str(args[1]).endswith('b.py')", f"signal.raise_signal(signal.{name})")
    ran = torchfix_process("apply", at_start=fault)
    assert (ran.status, ran.err.count("\n")) == (130, 1)
    assert (read("a.py"), read("b.py")) == (TWICE_FIXED, TWICE)
    assert sorted(os.listdir()) == ["a.py", "b.py"]


def test_a_worker_that_dies_costs_only_its_file():
    # Large enough for a pool of processes.
    padding = PADDING * 80
    write({"a.py": TWICE + padding, "fatal.py": "fatal_marker = 1\n", "z.py": TWICE + padding})
    fault = on_event("compile", "'fatal_marker' in str(args[0])[:20]", "os.kill(os.getpid(), signal.SIGKILL)")
    ran = torchfix_process("apply", "-j", "2", at_start=fault)
    assert ran.refused("fatal.py", "died"), ran.err
    assert read("a.py") == read("z.py") == TWICE_FIXED + padding
