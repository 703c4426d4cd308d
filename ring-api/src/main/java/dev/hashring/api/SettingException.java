package dev.hashring.api;

import java.util.Collection;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/** Thrown for an invalid setting. Its path lets an error give the location in a ring file. */
public final class SettingException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;
  private static final int MAX_QUOTED_LENGTH = 80;

  /** The path of the setting. */
  private final String setting;

  /**
   * Creates the exception.
   *
   * @param setting the path in a ring file, such as {@code options.points} or {@code
   *     nodes[2].weight}
   * @param message the cause and the remedy; it must make sense without the path
   */
  public SettingException(String setting, String message) {
    super(message);
    this.setting = setting;
  }

  /**
   * Returns an exception for an unknown {@code name}, which lists the {@code known} names and
   * suggests a similar one. If {@code setting} is {@code hash} or {@code circle}, it never suggests
   * what may be a different algorithm, because switching to that would move keys.
   *
   * @param kind what {@code name} should identify, such as {@code option}
   */
  public static SettingException unknown(
      String setting, String kind, String name, Collection<String> known) {
    String truncated =
        name.length() > MAX_QUOTED_LENGTH ? name.substring(0, MAX_QUOTED_LENGTH) : name;
    SortedSet<String> sorted = new TreeSet<>(known);
    Optional<String> suggestion =
        setting.equals("hash") || setting.equals("circle")
            ? SpellingSuggester.suggestAlgorithm(truncated, sorted)
            : SpellingSuggester.suggestName(truncated, sorted);
    String hint = suggestion.map(match -> "; did you mean \"" + match + "\"?").orElse("");
    String knownList =
        sorted.isEmpty() ? "; there are none" : " (known: " + String.join(", ", sorted) + ")";
    return new SettingException(
        setting, "unknown " + kind + " \"" + truncated + "\"" + hint + knownList);
  }

  /** Returns the path of the setting in a ring file. */
  public String setting() {
    return setting;
  }
}
