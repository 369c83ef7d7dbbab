name: squelch
version: 0.1.0
description: Compacts noisy tool output, keeps the rest retrievable, and stops loops from reaching the disk
# Without a kind, Hermes 0.19 takes this folder for a memory provider alone and loads no hook.
kind: standalone
provides_tools:
  - squelch_inspect
  - squelch_search
  - squelch_status
provides_hooks:
  - pre_tool_call
  - transform_terminal_output
  - transform_tool_result
  - pre_api_request
  - on_stream_delta
  - transform_llm_output
  - post_llm_call
  - pre_llm_call
