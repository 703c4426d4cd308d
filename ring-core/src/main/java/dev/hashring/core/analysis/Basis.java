package dev.hashring.core.analysis;

/** The input that an analysis was computed from. */
public enum Basis {
  /** Every position, from the circle's arcs. */
  ARCS,
  /** The keys that the caller supplied. */
  KEYS,
  /** A fixed sample of 2^20 pseudo-random keys without hash tags, which gives an estimate. */
  SAMPLE
}
