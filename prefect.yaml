# Written by `signoff deploy` from deployments/. Edit those files, not this one.
pull: []
deployments:
- name: competitor-brief
  entrypoint: signoff.flows.produce.produce
  parameters:
    name: competitor-brief
  schedules:
  - cron: 0 7 * * MON
    timezone: UTC
    active: false
  work_pool:
    name: signoff
- name: competitor-scan
  entrypoint: signoff.flows.produce.produce
  parameters:
    name: competitor-scan
  schedules:
  - cron: 0 7 * * MON
    timezone: UTC
    active: false
  work_pool:
    name: signoff
- name: data-quality
  entrypoint: signoff.flows.produce.produce
  parameters:
    name: data-quality
  schedules:
  - cron: 0 6 * * MON
    timezone: UTC
    active: false
  work_pool:
    name: signoff
- name: refund-answer
  entrypoint: signoff.flows.produce.produce
  parameters:
    name: refund-answer
  schedules: []
  work_pool:
    name: signoff
- name: weekly-kpis
  entrypoint: signoff.flows.produce.produce
  parameters:
    name: weekly-kpis
  schedules:
  - cron: 0 7 * * MON
    timezone: UTC
    active: false
  work_pool:
    name: signoff
- name: upkeep
  entrypoint: signoff.flows.upkeep.upkeep
  schedules:
  - cron: '*/2 * * * *'
    timezone: UTC
    active: true
  work_pool:
    name: signoff
