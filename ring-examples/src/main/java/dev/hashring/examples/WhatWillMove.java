package dev.hashring.examples;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.analysis.Plan;
import java.util.Locale;

/**
 * Computes a ring's balance, and the share of keys that an added server moves, without a list of
 * keys.
 */
public final class WhatWillMove {
  private WhatWillMove() {}

  public static void main(String[] args) {
    ConsistentHash<String> ring = ExampleServers.buildRing();
    System.out.printf(
        Locale.ROOT,
        "the most loaded server holds %.2f of its fair share%n",
        Balance.of(ring).peakToFair());

    Plan plan = Plan.between(ring, ring.with(Member.named("west-5").withZone("west"), "west-5"));
    System.out.printf(
        Locale.ROOT,
        "%.2f%% moves, and the minimum is %.2f%%%n",
        100 * plan.moved(),
        100 * plan.minimum());
    for (Plan.Move move : plan.moves()) {
      System.out.printf(
          Locale.ROOT, "%s to %s: %.2f%%%n", move.from(), move.to(), 100 * move.share());
    }
  }
}
