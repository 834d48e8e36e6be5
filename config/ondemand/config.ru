# Open OnDemand runs this as the person who is logged in, and `jobaudit me` goes by that uid. Nothing
# but a period is taken from the request. These variables can be set under pun_custom_env:
#
#   JOBAUDIT_COMMAND   what stands for `jobaudit`, such as `ssh login1 jobaudit`
#   JOBAUDIT_TIMEOUT   the seconds to wait for it (50, as Apache gives up after 60)
require 'date'
require 'erb'
require 'open3'
require 'shellwords'
require 'uri'

# The weeks that a page covers, and the links and form with which to choose others.
class Period
  WEEKS = [1, 4, 8, 26].freeze
  USUAL_WEEKS = 8
  LONGEST_DAYS = 400

  # Raises ArgumentError for anything but one of the choices.
  def initialize(query)
    fields = URI.decode_www_form(query).to_h.reject { |_, value| value.empty? }
    @last = fields.key?('to') ? date(fields['to']) : Date.today
    if fields.key?('from')
      @first = date(fields['from'])
    else
      @weeks = Integer(fields.fetch('weeks', USUAL_WEEKS.to_s), 10)
      raise ArgumentError unless WEEKS.include?(@weeks)

      @first = @last - (@last.cwday - 1) - 7 * @weeks
    end
    raise ArgumentError unless (@last - @first).between?(0, LONGEST_DAYS) && @first.year > 1970
  end

  def arguments
    ['--from', @first.iso8601, '--to', (@last + 1).iso8601]
  end

  # Its links have only a query, so they work under any path.
  def chooser
    links = WEEKS.map do |weeks|
      current = weeks == @weeks ? ' aria-current="page"' : ''
      %(<a href="?weeks=#{weeks}"#{current}>#{weeks == 1 ? 'Since last week' : "#{weeks} weeks"}</a>)
    end
    <<~HTML
      <nav>#{links.join(' ')}
      <form><label>From <input type="date" name="from" value="#{@first.iso8601}" required></label>
      <label>to <input type="date" name="to" value="#{@last.iso8601}" required></label> <button>Show</button></form></nav>
    HTML
  end

  private

  def date(text)
    raise ArgumentError unless text.match?(/\A\d{4}-\d\d-\d\d\z/)

    Date.iso8601(text)
  end
end

# A page that says what went wrong, and where to go from there.
module ErrorPage
  STYLE = <<~CSS.freeze
    :root { color-scheme: light dark; --page: #f5f7fa; --ink: #18212e; --accent: #1a5fb4; }
    @media (prefers-color-scheme: dark) { :root { --page: #11161d; --ink: #e8ecf2; --accent: #7db4f7; } }
    body { max-width: 36em; margin: auto; padding: 16px; background: var(--page); color: var(--ink); font: 16px/1.5 system-ui, sans-serif; }
    h1 { font-size: 24px; line-height: 1.2; }
    a { display: inline-block; margin-right: 20px; padding: 10px 0; color: var(--accent); }
  CSS

  # `links` are addresses by their text.
  def self.html(title, sentence, links)
    links = links.map { |text, address| %(<a href="#{ERB::Util.html_escape(address)}">#{text}</a>) }
    <<~HTML
      <!DOCTYPE html>
      <html lang="en">
      <head>
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <link rel="icon" href="data:,">
      <title>#{title} &middot; jobaudit</title>
      <style>#{STYLE}</style>
      </head>
      <body><main>
      <h1>#{title}</h1>
      <p>#{sentence}</p>
      <p>#{links.join(' ')}</p>
      </main></body>
      </html>
    HTML
  end
end

# Ends a process that we started, with all that it has started.
module Descendants
  class << self
    # jobaudit gives `sacct` a process group of its own, which a signal to jobaudit's does not reach.
    def kill(leader)
      # Stopped, it starts no more while we look.
      signal('STOP', leader)
      (groups_under(leader) | [leader]).each { |group| signal('KILL', group) }
    end

    private

    def groups_under(leader)
      children = Dir.glob('/proc/[0-9]*/stat').map { |path| process(path) }.compact.group_by { |one| one[:parent] }
      found = children.delete(leader) || []
      # The list grows as it is gone through.
      found.each { |one| found.concat(children.delete(one[:id]) || []) }
      found.map { |one| one[:group] }.uniq - [0, Process.getpgrp]
    end

    # The name stands in brackets, and may hold anything. See proc_pid_stat(5).
    def process(path)
      start, _, rest = File.binread(path).rpartition(')')
      _state, parent, group = rest.split
      { id: start.to_i, parent: parent.to_i, group: group.to_i }
    rescue SystemCallError
      nil
    end

    def signal(name, group)
      Process.kill(name, -group)
    rescue Errno::ESRCH, Errno::EPERM
      nil
    end
  end
end

# One person's page.
module OwnPage
  ERRORS = {
    400 => ['That period cannot be shown', 'Please choose a first and a last day, at most a year apart.'],
    404 => ['There is no such page', 'The address may be mistyped.'],
    503 => ['Your jobs cannot be read just now',
            'The scheduler may be down. Please try again in a few minutes, and tell your support desk if this lasts. ' \
            "The portal's log has the cause."],
    504 => ['The scheduler is slow to answer', 'Please choose a shorter period, or try again in a few minutes.']
  }.freeze

  class << self
    def call(env)
      home = "#{env['SCRIPT_NAME']}/"
      return error(404, 'Show my jobs' => home) unless ['', '/'].include?(env['PATH_INFO'].to_s)

      period = period_in(env)
      return error(400, 'Show my jobs' => home) unless period

      page = write(period, env['rack.errors'])
      again = { 'Try again' => "#{home}?#{env['QUERY_STRING']}" }
      return error(504, { 'Show only the last week' => "#{home}?weeks=1" }.merge(again)) unless page
      # With one of several clusters unread it fails, and still writes a page that says so.
      return error(503, again) unless page.include?('</html>')

      reply(200, page.sub(/<body[^>]*>/) { |body| body + period.chooser })
    end

    private

    def period_in(env)
      Period.new(env['QUERY_STRING'].to_s)
    rescue ArgumentError
      nil
    end

    # The portal loads no login script, so the usual places are tried before PATH.
    def command
      own = Shellwords.split(ENV.fetch('JOBAUDIT_COMMAND', ''))
      return own unless own.empty?

      [%w[/usr/bin/jobaudit /usr/local/bin/jobaudit].find { |path| File.executable?(path) } || 'jobaudit']
    end

    # Returns nil if it takes too long. Its complaints go to the portal's log, and never into a page.
    def write(period, log)
      Open3.popen3(*command, 'me', '--html', '-', *period.arguments, pgroup: true) do |input, output, errors, process|
        input.close
        page, complaints = [output, errors].map { |stream| Thread.new { stream.binmode.read } }
        in_time = process.join(ENV.fetch('JOBAUDIT_TIMEOUT', '').to_f.nonzero? || 50)
        Descendants.kill(process.pid) unless in_time
        log.write(complaints.value.force_encoding('UTF-8').scrub)
        page.value if in_time
      end
    rescue SystemCallError => e
      log.puts("jobaudit could not be run: #{e.message}")
      ''
    end

    def error(status, links)
      reply(status, ErrorPage.html(*ERRORS.fetch(status), links.merge('Back to the portal' => '/')))
    end

    def reply(status, body)
      headers = { 'content-type' => 'text/html; charset=utf-8', 'cache-control' => 'no-store', 'x-content-type-options' => 'nosniff' }
      [status, headers, [body]]
    end
  end
end

run OwnPage
