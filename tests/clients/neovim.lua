-- Uses the open note as a person would, and prints what happened for neovim.py to check.

---@param what string
---@param is_done fun(): boolean
local function wait_for(what, is_done)
  assert(vim.wait(30000, is_done, 20), "no " .. what)
end

local seen, note = {}, vim.api.nvim_get_current_buf()

wait_for("diagnostic", function() return #vim.diagnostic.get(note) > 0 end)
local found = vim.diagnostic.get(note)[1]
seen.diagnostic = { found.lnum, found.col, found.code }

vim.api.nvim_buf_set_lines(note, 1, 2, true, { "🦀 記憶 [[cents " })
vim.api.nvim_win_set_cursor(0, { 2, #"🦀 記憶 [[cents" })
local client = vim.lsp.get_clients({ bufnr = note })[1]
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
local offered = assert(client:request_sync("textDocument/completion", position, 30000, note))
vim.lsp.util.apply_text_edits({ offered.result.items[1].textEdit }, note, client.offset_encoding)
seen.completed = vim.trim(vim.api.nvim_get_current_line())
wait_for("end of the diagnostic", function() return #vim.diagnostic.get(note) == 0 end)

vim.api.nvim_win_set_cursor(0, { 2, #"🦀 記憶 [[pay" })
vim.lsp.buf.hover()
wait_for("hover", function() return #vim.api.nvim_list_wins() > 1 end)
local popup = vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2])
seen.hover = table.concat(vim.api.nvim_buf_get_lines(popup, 0, -1, true), "\n")

vim.lsp.buf.definition()
wait_for("jump", function() return vim.api.nvim_get_current_buf() ~= note end)
seen.jumped_to = vim.api.nvim_buf_get_name(0)

io.stdout:write(vim.json.encode(seen))
