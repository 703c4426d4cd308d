package dev.hashring.core.circle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Assigns each unassigned slot of a table to the member with the lowest score.
 *
 * <p>Among members of equal weight, the lowest permutation index has the lowest score. A loop that
 * the JIT vectorizes finds that minimum for a batch of slots, so only the best member of each
 * weight is compared by score. With many distinct weights, one {@link Rendezvous} search per slot
 * is faster.
 */
final class SlotFiller {
  /** Slots per batch: small enough that a batch's arrays stay in the L1 cache. */
  private static final int BATCH_SIZE = 2048;

  private final Rendezvous rendezvous;
  private final SlotPermutation[] permutations;

  /** The bits of a positive int, below a permutation index, that store an offset in a group. */
  private final int offsetBits;

  /** The indexes of the members that take keys, grouped by weight and sorted by name. */
  private final List<List<Integer>> groups = new ArrayList<>();

  SlotFiller(Rendezvous rendezvous) {
    this.rendezvous = rendezvous;
    permutations = rendezvous.permutations;
    offsetBits = Integer.numberOfLeadingZeros(rendezvous.permutationLength);
    Map<Double, List<Integer>> lastGroupByWeight = new HashMap<>();
    for (int member : rendezvous.membersByRank) {
      List<Integer> group = lastGroupByWeight.get(permutations[member].weight);
      if (group == null || group.size() == 1 << offsetBits) {
        group = new ArrayList<>();
        groups.add(group);
        lastGroupByWeight.put(permutations[member].weight, group);
      }
      group.add(member);
    }
  }

  /** Returns the cost per slot, relative to one permutation entry in {@link SlotTableBuilder}. */
  double estimateCost() {
    return Math.min(estimateBatchCost(), estimateSearchCost());
  }

  /** Assigns the unassigned slots, and returns the highest score of their new owners. */
  long fillUnassigned(OwnerTable owners) {
    long maxScore = 0;
    int[] slots = new int[BATCH_SIZE];
    for (int slot = owners.findNextUnassigned(0); slot < owners.size(); ) {
      int size = 0;
      for (;
          size < BATCH_SIZE && slot < owners.size();
          slot = owners.findNextUnassigned(slot + 1)) {
        slots[size++] = slot;
      }
      int[] newOwners = findOwners(slots, size);
      for (int i = 0; i < size; i++) {
        owners.set(slots[i], newOwners[i]);
        SlotPermutation owner = permutations[newOwners[i]];
        maxScore = Math.max(maxScore, owner.computeScore(owner.computeIndex(slots[i])));
      }
    }
    return maxScore;
  }

  private int[] findOwners(int[] slots, int size) {
    int[] owners = new int[size];
    if (estimateSearchCost() < estimateBatchCost()) {
      Arrays.setAll(owners, i -> rendezvous.findFirstEligible(slots[i], member -> true));
      return owners;
    }
    Arrays.fill(owners, -1);
    int[] minima = new int[size];
    for (List<Integer> group : groups) {
      Arrays.fill(minima, Integer.MAX_VALUE);
      for (int offset = 0; offset < group.size(); offset++) {
        updateMinima(permutations[group.get(offset)], offset, slots, minima);
      }
      for (int i = 0; i < size; i++) {
        int candidate = group.get(minima[i] & ((1 << offsetBits) - 1));
        int index = minima[i] >> offsetBits;
        SlotPermutation best = owners[i] < 0 ? null : permutations[owners[i]];
        if (best == null
            || permutations[candidate].precedes(index, best, best.computeIndex(slots[i]))) {
          owners[i] = candidate;
        }
      }
    }
    return owners;
  }

  /** Packs each permutation index above {@code offset}, so that a minimum breaks ties by name. */
  private void updateMinima(SlotPermutation permutation, int offset, int[] slots, int[] minima) {
    int bits = offsetBits;
    int mask = permutation.mask;
    int shift = permutation.shift;
    int inverseA = permutation.inverseA;
    int b = permutation.b;
    int inverseC = permutation.inverseC;
    int d = permutation.d;
    for (int i = 0; i < minima.length; i++) {
      int index = SlotPermutation.computeIndex(slots[i], mask, shift, inverseA, b, inverseC, d);
      int delta = ((index << bits) | offset) - minima[i];
      minima[i] += delta & (delta >> 31); // Math.min, in a form that JDK 17 vectorizes.
    }
  }

  // Both cost models are fitted to measurements.
  private double estimateBatchCost() {
    return 20.0 * groups.size() + permutations.length / 7.0;
  }

  private double estimateSearchCost() {
    return 60 + permutations.length / 2.0;
  }
}
