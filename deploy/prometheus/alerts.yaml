# Add this file to rule_files. After a change, run: promtool test rules alerts.test.yaml
groups:
  - name: lastword
    rules:
      # lastword has no timeouts, so this alert stands in for one. Set it above your slowest model's thinking time.
      - alert: LastwordLongSilence
        expr: lastword_longest_silence_seconds > 900
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A call on {{ $labels.instance }} has heard nothing from its upstream for {{ $value | humanizeDuration }}.
          description: Find it with `lastword calls`, and end it with `lastword calls cancel ID`.

      # Cancelling and shutting down interrupt calls too, but say nothing about the upstream.
      - alert: LastwordManyInterrupted
        expr: |
          sum by (job, upstream) (increase(lastword_calls_total{verdict="interrupted", reason=~"eof|transport"}[15m]))
            / sum by (job, upstream) (increase(lastword_calls_total[15m])) > 0.05
          and
          sum by (job, upstream) (increase(lastword_calls_total{verdict="interrupted", reason=~"eof|transport"}[15m])) >= 3
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.upstream }} are cut before their end."
          description: Each may have been billed. List them with `lastword calls --failed`.
