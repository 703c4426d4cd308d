package dev.hashring.api;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiPredicate;

/** Suggests the known name that an unknown one misspells, ignoring case and punctuation. */
final class SpellingSuggester {
  private SpellingSuggester() {}

  /** Returns a name that starts with {@code input}, or is within one edit per four characters. */
  static Optional<String> suggestName(String input, Collection<String> known) {
    return findClosest(
        input,
        known,
        (normalized, name) ->
            computeEditDistance(normalized, name) <= Math.max(1, name.length() / 4)
                || (normalized.length() >= 3 && name.startsWith(normalized)));
  }

  /**
   * Returns the hash or circle name that {@code input} unambiguously misspells. Different
   * algorithms have names as similar as {@code crc32} and {@code crc32a}, or {@code redis} and
   * {@code jedis}, so one edit is allowed only in a name without digits, and not in its first
   * character.
   */
  static Optional<String> suggestAlgorithm(String input, Collection<String> known) {
    return findClosest(
        input,
        known,
        (normalized, name) ->
            normalized.equals(name)
                || ((normalized + name).chars().allMatch(Character::isLetter)
                    && normalized.regionMatches(0, name, 0, 1)
                    && computeEditDistance(normalized, name) == 1));
  }

  private static Optional<String> findClosest(
      String input, Collection<String> known, BiPredicate<String, String> isSimilar) {
    String normalized = normalize(input);
    return known.stream()
        .filter(name -> isSimilar.test(normalized, normalize(name)))
        .min(Comparator.comparingInt(name -> computeEditDistance(normalized, normalize(name))));
  }

  private static String normalize(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}]", "");
  }

  /** Counts insertions, deletions, substitutions and transpositions of adjacent characters. */
  private static int computeEditDistance(String a, String b) {
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int substitutionCost = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(substitutionCost, 1 + Math.min(cost[i - 1][j], cost[i][j - 1]));
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length()][b.length()];
  }
}
