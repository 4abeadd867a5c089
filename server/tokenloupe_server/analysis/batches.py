"""Counts the requests in a file for the command line, on every core when there are many."""

import multiprocessing
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe.requests.request_file import Piece, counted_requests, independent_pieces
from tokenloupe.requests.totals import RequestCost, Totals
from tokenloupe_server.analysis.requests import counting_options
from tokenloupe_server.analysis.worker_pool import WorkerPool
from tokenloupe_server.analysis.workers import usable_cores
from tokenloupe_server.analysis.workspace import Workspace

PIECE_SIZE = 500_000
"""In characters. A piece takes about a tenth of a second."""


def request_cost(workspace: Workspace, path: Path | None, text: str, model: str | None) -> RequestCost:
    """Return what the requests in a text cost, or raise if it holds none. `model` overrides their own."""
    # When files are shared among workers, every core is busy already.
    cores = 1 if multiprocessing.parent_process() else usable_cores()
    pieces = independent_pieces(text, PIECE_SIZE) if cores > 1 else [Piece(0, len(text), 1)]
    first, *others = [(workspace, path, text, piece, model) for piece in pieces]
    if others:
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
    # The first piece is counted here, so that forked workers share the tokenizers that it loads.
    totals = _count_piece(*first)
    if others:
        with WorkerPool(_count_piece_or_fail, others, cores) as pool:
            for result in pool.results(lambda _, reason: f"the process that worked on it {reason}"):
                if isinstance(result, str):
                    raise TokenloupeError(result)
                totals.extend(result)
    return totals.cost()


def _count_piece(workspace: Workspace, path: Path | None, text: str, piece: Piece, model: str | None) -> Totals:
    options = counting_options(workspace.tokenizers, workspace.settings.settings_for(path), workspace.flags.merges)
    results = counted_requests(text[piece.start : piece.end], replace(options, model=model), piece.first_line)
    with closing(results):
        return Totals(results)


def _count_piece_or_fail(
    workspace: Workspace, path: Path | None, text: str, piece: Piece, model: str | None
) -> Totals | str:
    """Return the sums, or the message of an error that ends the whole file."""
    try:
        return _count_piece(workspace, path, text, piece, model)
    except TokenloupeError as error:
        return str(error)
