# Open OnDemand runs this as the person who is logged in, and `jobaudit me` goes by that uid. Nothing
# but a period is taken from the request. These variables can be set under pun_custom_env:
#
#   JOBAUDIT_COMMAND   what stands for `jobaudit`, such as `ssh login1 jobaudit`
#   JOBAUDIT_TIMEOUT   the seconds to wait for it (50, as Apache gives up after 60)
require 'date'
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

# One person's page.
module OwnPage
  SLOW = 'The scheduler is slow to answer. Please go back and choose a shorter period, or try again in a few minutes.'.freeze
  DOWN = 'Your jobs cannot be read just now; the scheduler may be down. Please try again in a few minutes, ' \
         "and tell your support desk if this lasts. The portal's log has the cause.".freeze

  class << self
    def call(env)
      return plain(404, 'There is no such page.') unless ['', '/'].include?(env['PATH_INFO'].to_s)

      period = period_in(env)
      return plain(400, 'Please go back and choose a first and a last day, at most a year apart.') unless period

      page = write(period, env['rack.errors'])
      return plain(504, SLOW) unless page
      # With one of several clusters unread it fails, and still writes a page that says so.
      return plain(503, DOWN) unless page.include?('</html>')

      reply(200, 'text/html', page.sub(/<body[^>]*>/) { |body| body + period.chooser })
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
        Process.kill('KILL', -process.pid) unless in_time
        log.write(complaints.value.force_encoding('UTF-8').scrub)
        page.value if in_time
      end
    rescue SystemCallError => e
      log.puts("jobaudit could not be run: #{e.message}")
      ''
    end

    def plain(status, sentence)
      reply(status, 'text/plain', "#{sentence}\n")
    end

    def reply(status, type, body)
      headers = { 'content-type' => "#{type}; charset=utf-8", 'cache-control' => 'no-store', 'x-content-type-options' => 'nosniff' }
      [status, headers, [body]]
    end
  end
end

run OwnPage
