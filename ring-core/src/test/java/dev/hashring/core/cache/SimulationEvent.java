package dev.hashring.core.cache;

/** What a simulation can inject. */
enum SimulationEvent {
  EVICT_ENTRY,
  REWEIGHT,
  ROLL_BACK,
  PAUSE,
  RESTART_PROCESS,
  KILL_PROCESS,
  // The remaining events are failures, under which other processes may briefly read stale values.
  ADD_OR_REMOVE_SERVER,
  READDRESS,
  REDIRECT,
  RUN_TOOL,
  HANG,
  CRASH,
  REJECT_WRITES,
  LOSE_REPLIES,
  EVICT_METADATA,
  PARTITION,
  ISOLATE;

  boolean isFailure() {
    return compareTo(ADD_OR_REMOVE_SERVER) >= 0;
  }
}
