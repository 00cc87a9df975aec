-- Gives rspamd bayesmilter's verdict as a symbol. Add this to /etc/rspamd/rspamd.local.lua.
-- While the daemon is down, mail gets BAYESMILTER_FAIL, which has no weight.

do
  local SOCKET = '/run/bayesmilter/spamd.sock'
  local SECONDS = 5
  -- Spam alone reaches rspamd's usual "add header" (6), and stays far from "reject" (15).
  local WEIGHTS = { SPAM = 6.0, HAM = -2.0, UNSURE = 0.0, FAIL = 0.0 }

  local lua_mime = require 'lua_mime'
  local rspamd_tcp = require 'rspamd_tcp'

  -- Mail for one recipient gets that user's own verdict, and other mail the site's.
  local function user_line(task)
    local recipients = task:get_recipients('smtp') or {}
    local address = #recipients == 1 and recipients[1].addr
    return address and not address:find('%c') and 'User: ' .. address .. '\r\n' or ''
  end

  local function ask(task)
    local function answered(failure, reply)
      -- The report's first line is the value of our header.
      local header, verdict = tostring(reply):match('^SPAMD/%S+ 0 .-\r\n\r\n((%l+);[^\n]*)')
      if failure or not verdict then
        task:insert_result('BAYESMILTER_FAIL', 1.0, tostring(failure or 'bad reply'))
        return
      end
      task:insert_result('BAYESMILTER_' .. verdict:upper(), 1.0, header:match('id=%w+'))
      lua_mime.modify_headers(task, { add = { ['X-Bayesmilter'] = { value = header, order = 1 } } })
    end

    lua_mime.modify_headers(task, { remove = { ['X-Bayesmilter'] = 0 } }) -- forged copies
    if task:get_user() then
      return -- outgoing mail
    end
    local message = task:get_content()
    rspamd_tcp.request({
      task = task,
      host = SOCKET,
      port = 0,
      timeout = SECONDS,
      data = {
        'REPORT SPAMC/1.5\r\n' .. user_line(task) .. 'Content-length: ' .. #message .. '\r\n\r\n',
        message,
      },
      callback = answered,
    })
  end

  local parent = rspamd_config:register_symbol({
    name = 'BAYESMILTER_CHECK',
    -- As an ordinary callback, an answer that takes over 0.3 seconds can crash rspamd 3.4.
    type = 'prefilter',
    callback = ask,
  })
  for name, weight in pairs(WEIGHTS) do
    rspamd_config:register_symbol({
      name = 'BAYESMILTER_' .. name,
      type = 'virtual',
      parent = parent,
      group = 'bayesmilter',
      score = weight,
    })
  end
end
