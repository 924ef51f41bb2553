rule_files: [alerts.yaml]

tests:
  - name: a silence alerts once it has passed 15 minutes
    interval: 1m
    input_series:
      - series: lastword_longest_silence_seconds{instance="stuck"}
        values: 0+60x30
      - series: lastword_longest_silence_seconds{instance="thinking"}
        values: 0+60x14 0x15
    alert_rule_test:
      - { eval_time: 15m, alertname: LastwordLongSilence }
      - eval_time: 20m
        alertname: LastwordLongSilence
        exp_alerts:
          - exp_labels: { instance: stuck, severity: warning }
            exp_annotations:
              summary: A call on stuck has heard nothing from its upstream for 20m 0s.
              description: Find it with `lastword calls`, and end it with `lastword calls cancel ID`.

  - name: only a large share of many cut calls alerts
    interval: 1m
    input_series:
      - series: lastword_calls_total{upstream="flaky", verdict="completed", reason="stop"}
        values: 0+9x30
      - series: lastword_calls_total{upstream="flaky", verdict="interrupted", reason="eof"}
        values: 0+1x30
      - series: lastword_calls_total{upstream="busy", verdict="completed", reason="stop"}
        values: 0+99x30
      - series: lastword_calls_total{upstream="busy", verdict="interrupted", reason="transport"}
        values: 0+1x30
      - series: lastword_calls_total{upstream="one-cut", verdict="interrupted", reason="eof"}
        values: 0x20 1x10
      - series: lastword_calls_total{upstream="cancelled", verdict="interrupted", reason="cancelled"}
        values: 0+5x30
    alert_rule_test:
      - eval_time: 30m
        alertname: LastwordManyInterrupted
        exp_alerts:
          - exp_labels: { upstream: flaky, severity: warning }
            exp_annotations:
              summary: 10% of the calls to flaky are cut before their end.
              description: Each may have been billed. List them with `lastword calls --failed`.
