package dev.hashring.core;

import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.core.plugin.PluginException;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Identifies the hash or circle that a ring uses. A plugin selected by name is identified by its
 * name and options. A caller-supplied instance may have further state, such as a seed passed to its
 * constructor, so its name identifies it only if it is equivalent to the installed plugin.
 */
final class PluginIdentity {
  /** A caller-supplied instance, and a lookup of the installed plugin that it should match. */
  private record SuppliedPlugin(Object instance, Supplier<?> installedLookup) {}

  private final String kind;
  private final String name;
  private final SortedMap<String, String> options = new TreeMap<>();
  private final @Nullable SuppliedPlugin supplied;

  private PluginIdentity(
      String kind, String name, Map<String, ?> options, @Nullable SuppliedPlugin supplied) {
    this.kind = kind;
    this.name = name.toLowerCase(Locale.ROOT);
    this.supplied = supplied;
    new Options(kind, options)
        .asMap()
        .forEach((option, value) -> this.options.put(option.toLowerCase(Locale.ROOT), value));
  }

  /**
   * Identifies a plugin that was selected by name.
   *
   * @param kind {@code hash} or {@code circle}
   * @param options with each value in canonical form
   */
  static PluginIdentity ofName(String kind, String name, Map<String, ?> options) {
    return new PluginIdentity(kind, name, options, null);
  }

  /** Returns this identity for {@code instance}. {@code installedLookup} is called lazily. */
  PluginIdentity withInstance(Object instance, Supplier<?> installedLookup) {
    return new PluginIdentity(kind, name, options, new SuppliedPlugin(instance, installedLookup));
  }

  /** Returns the name in lower case. */
  String getName() {
    return name;
  }

  /** Returns the options, keyed by lower-case name. */
  SortedMap<String, String> getOptions() {
    return options;
  }

  boolean isSameAs(PluginIdentity other) {
    if (!name.equals(other.name) || !options.equals(other.options)) {
      return false;
    }
    return (supplied != null
            && other.supplied != null
            && areEquivalent(supplied.instance, other.supplied.instance))
        || (isIdentifiedByName() && other.isIdentifiedByName());
  }

  /** Rejects an instance that another process could not recreate from its name and options. */
  void requireInstalled() {
    if (!isIdentifiedByName()) {
      throw createNotInstalledException();
    }
  }

  /**
   * Rejects an instance whose name and options could also describe one that behaves differently.
   */
  void requireUnambiguous() {
    if (supplied != null && findInstalled(supplied) == null) {
      if (options.isEmpty() && !hasNoConfigurableState(supplied.instance.getClass())) {
        throw createNotInstalledException();
      }
    } else {
      requireInstalled();
    }
  }

  private boolean isIdentifiedByName() {
    return supplied == null || areEquivalent(supplied.instance, findInstalled(supplied));
  }

  private SettingException createNotInstalledException() {
    return new SettingException(
        kind,
        "the "
            + kind
            + " \""
            + name
            + "\" was supplied as an instance that equals no installed plugin, so its name and options do not identify it;"
            + " install it under a unique name, expose settings such as a seed as options, and select it by name");
  }

  private static @Nullable Object findInstalled(SuppliedPlugin supplied) {
    try {
      return supplied.installedLookup.get();
    } catch (PluginException | SettingException notInstalled) {
      return null;
    }
  }

  private static boolean areEquivalent(Object first, @Nullable Object second) {
    return first.equals(second)
        || (second != null
            && first.getClass() == second.getClass()
            && hasNoConfigurableState(first.getClass()));
  }

  /**
   * Returns whether all instances of {@code type} are interchangeable: no constructor has a
   * parameter, and every field is static or final. Such a plugin need not override {@code equals}.
   */
  private static boolean hasNoConfigurableState(Class<?> type) {
    return Arrays.stream(type.getDeclaredConstructors())
            .allMatch(constructor -> constructor.getParameterCount() == 0)
        && Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
            .flatMap(declaringClass -> Arrays.stream(declaringClass.getDeclaredFields()))
            .allMatch(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.FINAL)) != 0);
  }
}
