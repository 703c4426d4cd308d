package dev.hashring.core.cache;

import static dev.hashring.core.cache.SimulationEvent.ADD_OR_REMOVE_SERVER;
import static dev.hashring.core.cache.SimulationEvent.CRASH;
import static dev.hashring.core.cache.SimulationEvent.EVICT_ENTRY;
import static dev.hashring.core.cache.SimulationEvent.EVICT_METADATA;
import static dev.hashring.core.cache.SimulationEvent.HANG;
import static dev.hashring.core.cache.SimulationEvent.ISOLATE;
import static dev.hashring.core.cache.SimulationEvent.KILL_PROCESS;
import static dev.hashring.core.cache.SimulationEvent.LOSE_REPLIES;
import static dev.hashring.core.cache.SimulationEvent.PARTITION;
import static dev.hashring.core.cache.SimulationEvent.PAUSE;
import static dev.hashring.core.cache.SimulationEvent.READDRESS;
import static dev.hashring.core.cache.SimulationEvent.REDIRECT;
import static dev.hashring.core.cache.SimulationEvent.REJECT_WRITES;
import static dev.hashring.core.cache.SimulationEvent.RESTART_PROCESS;
import static dev.hashring.core.cache.SimulationEvent.REWEIGHT;
import static dev.hashring.core.cache.SimulationEvent.ROLL_BACK;
import static dev.hashring.core.cache.SimulationEvent.RUN_TOOL;

import java.util.List;

/** A number of processes, and the events that a simulation draws from. */
enum Scenario {
  RACING_CALLS(3, EVICT_ENTRY, PAUSE),
  RING_CHANGES(3, REWEIGHT, ROLL_BACK),
  PAUSES_AND_RESTARTS(3, REWEIGHT, ROLL_BACK, PAUSE, PAUSE, RESTART_PROCESS, KILL_PROCESS),
  SOLE_PROCESS(1, REWEIGHT, ROLL_BACK, PAUSE, RESTART_PROCESS),
  SHORT_LIVED_PROCESSES(2, REWEIGHT),
  DEPLOYMENTS(3, ADD_OR_REMOVE_SERVER, ROLL_BACK, RESTART_PROCESS, READDRESS, REDIRECT, RUN_TOOL),
  SERVER_FAILURES(3, HANG, CRASH, REJECT_WRITES, LOSE_REPLIES, EVICT_METADATA, REWEIGHT),
  PARTITIONS(3, PARTITION, PARTITION, ISOLATE, REWEIGHT, RESTART_PROCESS, RUN_TOOL),
  EVERYTHING(3, SimulationEvent.values());

  final int processCount;

  @SuppressWarnings("ImmutableEnumChecker")
  final List<SimulationEvent> events;

  Scenario(int processCount, SimulationEvent... events) {
    this.processCount = processCount;
    this.events = List.of(events);
  }

  boolean hasFailures() {
    return events.stream().anyMatch(SimulationEvent::isFailure);
  }
}
