-- jobaudit's hint at submission. Call it from your cli_filter.lua, inside pcall, so that a
-- submission goes through even if this file is gone. The cli_filter.lua in this folder shows how.

local jobaudit = { program = "/usr/bin/jobaudit" }

local function quoted(text)
    return "'" .. text:gsub("'", "'\\''") .. "'"
end

function jobaudit.hint(options)
    -- A step inside a job, or a job that submits others, has nobody to read a hint.
    if os.getenv("SLURM_JOB_ID") or os.getenv("JOBAUDIT_HINTS") == "off" then
        return
    end
    -- The options go through printf: writing to a program that is not there would end sbatch.
    -- The program gives up far sooner than timeout does, unless it is itself on a file system that hangs.
    local json = quoted(slurm.json_cli_options(options))
    local run = quoted('[ -x "$0" ] && exec "$0" hook submit') .. " " .. quoted(jobaudit.program)
    local hint = io.popen("printf %s " .. json .. " | timeout --foreground -s KILL 2 sh -c " .. run)
    if not hint then
        return
    end
    for line in hint:lines() do
        slurm.log_info("%s", line)
    end
    hint:close()
end

return jobaudit
