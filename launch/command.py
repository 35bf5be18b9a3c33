"""What every command does around its job: flags, help, users' files, and faults as one line."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from absl import flags

from gvae_tf.config.flagfiles import expand
from gvae_tf.errors import SettingError, UserError
from launch.startup import import_tensorflow

EXIT_FAILED, EXIT_BAD_FLAGS, EXIT_INTERRUPTED = 1, 2, 130


def parse[Values: flags.FlagValues](values: Values, arguments: Sequence[str]) -> Values:
    try:
        _, *left_over = values(["", *expand(arguments)])
    except flags.UnrecognizedFlagError as error:
        raise flags.Error(f"{str(error).rstrip('.')}; --help lists the flags.") from error
    if left_over:
        raise flags.Error(f"Unexpected argument {left_over[0]!r}: write flags as --name=value.")
    return values


def run_command[Values: flags.FlagValues](
    description: str | None, values: Values, job: Callable[[Values], None]
) -> None:
    """Parses the command line into `values`, imports TensorFlow, and does the job."""
    if {"-h", "-help", "--help", "--helpshort", "--helpfull"} & set(sys.argv[1:]):
        lines = [f"{description}\n", "--flagfile: a file of flags, or the name of a preset."]
        lines += [_help(values[name]) for name in values]
        sys.stdout.write("\n".join(lines) + "\n")
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Users' names may have letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # So that SIGTERM, like Ctrl-C, clears away what is half written.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        parse(values, sys.argv[1:])
        import_tensorflow()
        _do(job, values)
    except (flags.Error, SettingError) as error:
        _exit(f"error: {error}", EXIT_BAD_FLAGS)
    except OSError as error:
        _exit(f"error: {error}. Mend that and run again.", EXIT_FAILED)
    except KeyboardInterrupt as interrupt:
        _exit(f"Stopped: {interrupt}." if interrupt.args else "Stopped.", EXIT_INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _do[Values: flags.FlagValues](job: Callable[[Values], None], values: Values) -> None:
    import tensorflow as tf

    from gvae_tf.training.device import take_gpu_memory_as_needed

    take_gpu_memory_as_needed()
    try:
        job(values)
    except UserError as error:
        _exit(f"error: {error}", EXIT_BAD_FLAGS if isinstance(error, SettingError) else EXIT_FAILED)
    except (OSError, MemoryError, tf.errors.OpError) as error:
        if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
            _exit(
                "error: The disk is full: free some space, and the same command resumes.",
                EXIT_FAILED,
            )
        if isinstance(error, MemoryError | tf.errors.ResourceExhaustedError):
            _exit("error: Out of memory: free some, or lower --batch_size.", EXIT_FAILED)
        if isinstance(error, tf.errors.PermissionDeniedError | tf.errors.FailedPreconditionError):
            raise OSError(error.message) from error
        raise


def check_output(output: str, inputs: Sequence[str], header: bytes = b"") -> None:
    """Refuses to write over an input, or over a CSV file that does not begin with our `header`."""
    if not os.path.isfile(output):
        return
    with open(output, "rb") as file:
        start = file.read(len(header))
    foreign = output.lower().endswith(".csv") and start not in (header, b"")
    if foreign or any(os.path.exists(path) and os.path.samefile(output, path) for path in inputs):
        raise flags.Error(f"Writing {output} would destroy a file of yours: give another --output.")


def check_page(output: str) -> None:
    """Refuses to write over a page that is not ours, or over a run's report."""
    if os.path.isfile(output):
        with open(output, "rb") as file:
            start = file.read(1024)
        is_ours = b'<meta name="generator" content="gvae_tf">' in start
        if start and (not is_ours or os.path.basename(output) == "report.html"):
            raise flags.Error(f"Writing {output} would destroy a file of yours: give another path.")


def report_notes(notes: Sequence[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)


def _help(flag: flags.Flag[object]) -> str:
    default = "" if flag.default in (None, []) or flag.boolean else f" Default: {flag.default}."
    return flags.text_wrap(f"--{flag.name}: {flag.help}{default}", 100, "    ", "")


def _exit(message: str, status: int) -> NoReturn:
    print(" ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)
