package dev.hashring.api;

import java.math.BigDecimal;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a hash, a circle, a store or a cache. Immutable.
 *
 * <p>Names are case-insensitive, and values are stored as strings, so {@code 160} and {@code "160"}
 * are equivalent. A value may also be an {@linkplain #getObject object}: a map of strings with
 * case-sensitive keys. The typed getters throw a {@link SettingException} that names the option.
 */
public final class Options {
  private static final int MAX_NUMBER_LENGTH = 100;

  private final String section;

  /** Each value is a {@code String} or an {@link OptionObject}. */
  private final NavigableMap<String, Object> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** The section of each option that {@link #overriddenBy} merged in. */
  private final Map<String, String> sectionsByName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  private final Function<String, @Nullable String> variables;

  /**
   * Copies {@code values}, storing a {@code Map} as an object, and any other value as its {@code
   * toString()}.
   *
   * @param section the ring file's field that contains them, such as {@code options} or {@code
   *     store}
   * @throws SettingException if two names differ only in case, or an object has a nested structure
   */
  public Options(String section, Map<String, ?> values) {
    this(section, values, System::getenv);
  }

  private Options(
      String section, Map<String, ?> values, Function<String, @Nullable String> variables) {
    this.section = section;
    this.variables = variables;
    for (Map.Entry<String, ?> option : values.entrySet()) {
      String name = option.getKey();
      Object value =
          option.getValue() instanceof Map<?, ?> map
              ? OptionObject.copyOf(map, reason -> refuse(name, reason))
              : option.getValue().toString();
      if (this.values.put(name, value) != null) {
        throw refuse(name, "is given twice");
      }
    }
  }

  /**
   * Returns these options merged with {@code overrides}, which take precedence. An error names the
   * section that the option came from.
   */
  public Options overriddenBy(Options overrides) {
    Options merged = withVariables(variables);
    merged.values.putAll(overrides.values);
    for (String name : overrides.values.keySet()) {
      merged.sectionsByName.put(name, overrides.getSection(name));
    }
    return merged;
  }

  /** Returns a copy without {@code names}, such as for a plugin that gets part of a section. */
  public Options without(Collection<String> names) {
    Options copy = withVariables(variables);
    names.forEach(copy.values::remove);
    return copy;
  }

  /**
   * Returns a copy that reads {@linkplain #secret secrets} from {@code variables} instead of the
   * environment.
   *
   * @param variables returns a variable's value, or null if it is not set
   */
  public Options withVariables(Function<String, @Nullable String> variables) {
    Options copy = new Options(section, values, variables);
    copy.sectionsByName.putAll(sectionsByName);
    return copy;
  }

  /**
   * Returns the value of the environment variable that an option such as {@code passwordEnv} names,
   * or null if the option is absent or empty.
   *
   * @throws SettingException if the variable is not set
   */
  public @Nullable String secret(String name) {
    String variable = text(name, "");
    if (variable.isEmpty()) {
      return null;
    }
    String secret = variables.apply(variable);
    if (secret == null) {
      // The message omits the variable's name, which may be the password entered by mistake.
      throw refuse(name, "names an environment variable that is not set");
    }
    return secret;
  }

  /** Returns a string option, or {@code defaultValue} if it is absent. */
  public String text(String name, String defaultValue) {
    if (values.getOrDefault(name, defaultValue) instanceof String string) {
      return string;
    }
    throw refuse(name, "must be a single value, not an object");
  }

  /**
   * Returns an option that is an object, such as one with an entry for each member, or empty if it
   * is absent. The map is unmodifiable, and sorted by the UTF-8 bytes of its keys.
   */
  public Optional<Map<String, String>> getObject(String name) {
    Object value = values.get(name);
    if (value instanceof String) {
      throw refuse(name, "must be an object, such as {\"NAME\": \"VALUE\"}, not a single value");
    }
    return Optional.ofNullable((OptionObject) value);
  }

  /** Returns an integer from {@code min} to {@code max}, or {@code defaultValue} if absent. */
  public int integer(String name, int defaultValue, int min, int max) {
    return (int) getLong(name, defaultValue, min, max);
  }

  /** As {@link #integer}, for a range that exceeds an {@code int}. */
  public long getLong(String name, long defaultValue, long min, long max) {
    return parseInteger(name, defaultValue, BigDecimal.valueOf(min), BigDecimal.valueOf(max));
  }

  /**
   * Returns a 64-bit integer, such as a seed, or {@code defaultValue} if it is absent. It may be
   * written as unsigned or signed, so {@code 18446744073709551615} and {@code -1} are equivalent.
   */
  public long bits64(String name, long defaultValue) {
    return parseInteger(
        name,
        defaultValue,
        BigDecimal.valueOf(Long.MIN_VALUE),
        new BigDecimal(Long.toUnsignedString(-1)));
  }

  /** Returns a boolean option, or {@code defaultValue} if it is absent. */
  public boolean flag(String name, boolean defaultValue) {
    String string = text(name, Boolean.toString(defaultValue)).strip();
    if (!string.equalsIgnoreCase("true") && !string.equalsIgnoreCase("false")) {
      throw refuse(name, "must be true or false, not " + string);
    }
    return Boolean.parseBoolean(string);
  }

  /** Rejects any option that is not in {@code known}, suggesting a similar name. */
  public void requireOnly(Collection<String> known) {
    for (String name : values.keySet()) {
      if (known.stream().noneMatch(name::equalsIgnoreCase)) {
        throw SettingException.unknown(getSection(name) + "." + name, "option", name, known);
      }
    }
  }

  /** Returns an exception for an invalid option, with {@code reason} after its {@code name}. */
  public SettingException refuse(String name, String reason) {
    return new SettingException(
        getSection(name) + "." + name, "the option \"" + name + "\" " + reason);
  }

  /**
   * Returns the options as strings, unmodifiable and sorted by name. An object is formatted as
   * compact JSON with sorted keys.
   */
  public Map<String, String> asMap() {
    NavigableMap<String, String> strings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    values.forEach((name, value) -> strings.put(name, value.toString()));
    return Collections.unmodifiableSortedMap(strings);
  }

  /**
   * As {@link #asMap}, but an object remains a {@code Map}, so that the result can be passed to the
   * constructor or a ring's builder.
   */
  public Map<String, ?> asNestedMap() {
    return Collections.unmodifiableSortedMap(values);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Options that && values.equals(that.values);
  }

  @Override
  public int hashCode() {
    return values.values().stream().toList().hashCode();
  }

  /** Returns only the names, because a value may be a secret. */
  @Override
  public String toString() {
    return section + values.keySet();
  }

  private String getSection(String name) {
    return sectionsByName.getOrDefault(name, section);
  }

  private long parseInteger(String name, long defaultValue, BigDecimal min, BigDecimal max) {
    if (!values.containsKey(name)) {
      return defaultValue;
    }
    String string = text(name, "");
    String requirement = "must be an integer from " + min + " to " + max;
    if (string.length() > MAX_NUMBER_LENGTH) {
      throw refuse(name, requirement);
    }
    BigDecimal value;
    try {
      value = new BigDecimal(string.strip()).stripTrailingZeros();
    } catch (NumberFormatException | ArithmeticException e) {
      throw refuse(name, requirement + ", not " + string);
    }
    if (value.scale() > 0 || value.compareTo(min) < 0 || value.compareTo(max) > 0) {
      throw refuse(name, requirement + ", not " + string);
    }
    return value.longValue();
  }
}
