-- For a site that has no cli_filter.lua yet: copy this beside slurm.conf, and set CliFilterPlugins=lua.
-- The pcall lets a submission through even if jobaudit has been removed.

function slurm_cli_pre_submit(options, offset)
    pcall(function() dofile("/usr/share/jobaudit/slurm/jobaudit.lua").hint(options) end)
    return slurm.SUCCESS
end

function slurm_cli_setup_defaults(options, early) return slurm.SUCCESS end
function slurm_cli_post_submit(offset, job, step) return slurm.SUCCESS end
