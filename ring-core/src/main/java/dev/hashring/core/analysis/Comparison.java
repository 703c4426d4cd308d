package dev.hashring.core.analysis;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.Placement;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.plugin.Plugins;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The results of running every installed hash on the {@code slots} and {@code ring} circles, with
 * the members of one ring.
 *
 * @param trials the ring's own placement first, then the others by hash and circle
 * @param skipped for each combination that failed, its name and the reason
 * @param keys the number of keys counted
 */
public record Comparison(List<Trial> trials, List<String> skipped, long keys) {
  private static final List<String> CIRCLES = List.of("slots", "ring");

  /** Each trial takes this many keys at a time, because all trials' tables exceed a CPU cache. */
  private static final int BATCH_SIZE = 1 << 16;

  /** Creates a comparison. */
  public Comparison {
    trials = List.copyOf(trials);
    skipped = List.copyOf(skipped);
  }

  /**
   * Runs a comparison with the keys {@code key0}, {@code key1} and so on: 1,000 per member, but at
   * least 100,000 and at most 1,000,000.
   */
  public static Comparison of(ConsistentHash<?> ring, Plugins plugins) {
    Tally<Comparison> tally = tally(ring, plugins);
    int keyCount = Math.max(100_000, Math.min(1_000_000, 1000 * ring.members().size()));
    IntStream.range(0, keyCount).forEach(i -> tally.add("key" + i));
    return tally.result();
  }

  /**
   * Returns an accumulator that runs a comparison with the caller's keys. Every trial uses the hash
   * tag of {@code ring}; a trial with the same hash or circle also uses its options.
   */
  public static Tally<Comparison> tally(ConsistentHash<?> ring, Plugins plugins) {
    List<String> skipped = new ArrayList<>();
    List<TrialAccumulator> trials = createAccumulators(ring, plugins, skipped);
    // Among trials that give keys the same positions, only the first computes the hash.
    int[] hashSources = trials.stream().mapToInt(trial -> findHashSource(trials, trial)).toArray();
    long[][] positions = new long[trials.size()][];
    for (int i = 0; i < positions.length; i++) {
      positions[i] = hashSources[i] < i ? positions[hashSources[i]] : new long[BATCH_SIZE];
    }
    return new Tally<>() {
      private long keyCount;
      private int batchLength;

      @Override
      public void add(byte[] bytes, int offset, int length) {
        for (int i = 0; i < positions.length; i++) {
          if (hashSources[i] == i) {
            positions[i][batchLength] =
                trials.get(i).getPlacement().hash().hash(bytes, offset, length);
          }
        }
        keyCount++;
        if (++batchLength == BATCH_SIZE) {
          flushBatch();
        }
      }

      private void flushBatch() {
        for (int i = 0; i < positions.length; i++) {
          Arrays.stream(positions[i], 0, batchLength).forEach(trials.get(i)::addPosition);
        }
        batchLength = 0;
      }

      @Override
      public Comparison result() {
        AnalysisSupport.requireKeys(keyCount);
        flushBatch();
        return new Comparison(
            trials.stream().map(TrialAccumulator::toTrial).toList(), skipped, keyCount);
      }
    };
  }

  private static int findHashSource(List<TrialAccumulator> trials, TrialAccumulator trial) {
    return IntStream.range(0, trials.size())
        .filter(i -> trials.get(i).getPlacement().sharesPositionsWith(trial.getPlacement()))
        .findFirst()
        .orElseThrow();
  }

  private static List<TrialAccumulator> createAccumulators(
      ConsistentHash<?> ring, Plugins plugins, List<String> skipped) {
    Map<String, Supplier<ConsistentHash<?>>> ringsByName = new LinkedHashMap<>();
    ringsByName.put(
        ring.placement().hash().name() + " on " + ring.placement().circle(), () -> ring);
    for (Plugins.Plugin plugin : plugins.list()) {
      if (plugin.kind().equals("hash")) {
        String hash = plugin.name();
        for (String circle : CIRCLES) {
          ringsByName.putIfAbsent(
              hash + " on " + circle, () -> buildVariant(ring, plugins, hash, circle));
        }
      }
    }
    List<TrialAccumulator> accumulators = new ArrayList<>();
    ringsByName.forEach(
        (name, variant) -> {
          try {
            accumulators.add(new TrialAccumulator(variant.get()));
          } catch (RuntimeException e) {
            String reason = requireNonNullElse(e.getMessage(), e.toString());
            skipped.add(name + ", which is tried with one more node: " + reason);
          }
        });
    return accumulators;
  }

  private static ConsistentHash<?> buildVariant(
      ConsistentHash<?> ring, Plugins plugins, String hash, String circle) {
    Placement original = ring.placement();
    RingBuilder<Member> builder =
        ConsistentHash.<Member>builder().plugins(plugins).hash(hash).circle(circle);
    ring.members().forEach(member -> builder.add(member, member));
    Optional.ofNullable(original.hashTag()).ifPresent(builder::hashTag);
    if (hash.equals(original.hash().name())) {
      original.hashOptions().asNestedMap().forEach(builder::hashOption);
    }
    if (circle.equals(original.circle())) {
      original.options().asNestedMap().forEach(builder::option);
    } else if (circle.equals("ring")) {
      // At the default of 160 points per unit of weight, large weights create millions of points.
      double meanWeight = TrialAccumulator.computeMeanWeight(ring);
      builder.option("points", Math.round(meanWeight > 10 ? Math.max(1, 160 / meanWeight) : 160));
    }
    return builder.build();
  }
}
