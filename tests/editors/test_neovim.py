import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, absent

SCRIPT = """
vim.cmd.edit("prompt.md")
vim.wait(30000, function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 and #vim.diagnostic.get(0) > 0 end)
local hints = vim.tbl_map(function(hint) return hint.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
vim.api.nvim_win_set_cursor(0, { 1, 8 })
vim.lsp.buf.hover()
vim.wait(30000, function() return #vim.api.nvim_list_wins() > 1 end)
local hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2]), 0, -1, false)
io.write(vim.json.encode({ hints = hints, hover = table.concat(hover, " "), rule = vim.diagnostic.get(0)[1].code }))
vim.cmd("qall!")
"""


def test_the_documented_set_up(tmp_path):
    nvim = shutil.which("nvim") or absent("Neovim is not on PATH")
    documented = re.search(r"```lua\n(.*?)```", (ROOT / "docs" / "editors.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "test.lua").write_text(documented[1] + SCRIPT)
    (tmp_path / "prompt.md").write_text("é Tokenization\nBe  brief\n", encoding="utf-8")
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_STATE_HOME": str(tmp_path),
    }
    done = subprocess.run(
        [nvim, "--clean", "--headless", "-c", "luafile test.lua"],
        cwd=tmp_path,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=90,
    )
    shown = json.loads(done.stdout)
    assert (shown["hints"], shown["rule"]) == (["4 tok", "4 tok"], "double-space")
    assert all(part in shown["hover"] for part in ("␣Token", "ization", "2–8"))
