package dev.hashring.core.store;

/** A fault that disables one safeguard of the protocol. {@link SimulatedNetwork} injects it. */
enum InjectedFault {
  NONE,
  IGNORE_FENCES,
  SERVE_BEFORE_IMPORT,
  IMPORT_TWICE,
  REIMPORT_AFTER_REMOVE,
  RESEND_WRITES,
  DELETE_BEFORE_IMPORT_IS_DURABLE,
  CLEAR_IMPORTED_KEYS_AFTER_NODE_LOSS
}
