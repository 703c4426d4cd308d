package dev.hashring.spring;

import dev.hashring.api.CircleProvider;
import dev.hashring.core.plugin.Plugins;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Maps kebab-case option names, such as {@code table-size}, to those that a plugin declares. */
final class OptionNames {
  private OptionNames() {}

  static Map<String, String> resolveCircleOptions(
      Map<String, String> options, @Nullable String circle) {
    return resolve(options, () -> getCircle(circle).options());
  }

  static Map<String, String> resolveHashOptions(
      Map<String, String> options, @Nullable String circle, @Nullable String hash) {
    return resolve(
        options,
        () ->
            getCircle(circle)
                .hash(StringUtils.hasLength(hash) ? hash : null, Plugins.installed()::hash)
                .options()
                .keySet());
  }

  /**
   * Restores the object options that the binder has flattened: {@code ids.app-1} becomes the entry
   * {@code app-1} of {@code ids}.
   */
  static Map<String, Object> groupObjectOptions(RingProperties properties) {
    Map<String, String> options = properties.options();
    Set<String> declaredNames =
        options.isEmpty()
            ? Set.of()
            : findDeclaredNames(() -> getCircle(properties.circle()).options());
    Map<String, Object> grouped = new LinkedHashMap<>();
    Map<String, Map<String, String>> objects = new LinkedHashMap<>();
    options.forEach(
        (name, value) -> {
          int dotIndex = name.indexOf('.');
          if (dotIndex < 0 || declaredNames.contains(name)) {
            grouped.put(name, value);
          } else {
            objects
                .computeIfAbsent(
                    findDeclaredName(name.substring(0, dotIndex), declaredNames),
                    unused -> new LinkedHashMap<>())
                .putIfAbsent(
                    restoreNodeName(name.substring(dotIndex + 1), properties.nodes()), value);
          }
        });
    objects.forEach(
        (name, entries) -> {
          if (grouped.put(name, entries) != null) {
            throw new RingPropertyException(
                "ring.options." + name, "has both a single value and nested properties");
          }
        });
    return grouped;
  }

  /** The binder drops characters such as ":" from a key that is not in brackets. */
  private static String restoreNodeName(String key, List<RingProperties.Node> nodes) {
    List<String> matches =
        nodes.stream()
            .map(node -> String.valueOf(node.name()))
            .filter(name -> name.replaceAll("[^\\w.-]", "").equals(key))
            .toList();
    return matches.size() == 1 ? matches.get(0) : key;
  }

  private static Set<String> findDeclaredNames(Supplier<Set<String>> getDeclaredNames) {
    try {
      return getDeclaredNames.get();
    } catch (IllegalArgumentException e) {
      return Set.of(); // Building the ring reports this error, with the property's name.
    }
  }

  private static CircleProvider getCircle(@Nullable String name) {
    return Plugins.installed().circle(name == null || name.isEmpty() ? "slots" : name);
  }

  private static Map<String, String> resolve(
      Map<String, String> options, Supplier<Set<String>> getDeclaredNames) {
    if (options.isEmpty()) {
      return options;
    }
    Set<String> declaredNames = findDeclaredNames(getDeclaredNames);
    // The binder lists the sources in order of precedence, so the first spelling wins.
    Map<String, String> resolved = new LinkedHashMap<>();
    options.forEach(
        (name, value) -> resolved.putIfAbsent(findDeclaredName(name, declaredNames), value));
    return resolved;
  }

  private static String findDeclaredName(String name, Set<String> declaredNames) {
    return declaredNames.contains(name)
        ? name
        : declaredNames.stream()
            .filter(declared -> removeSeparators(declared).equalsIgnoreCase(removeSeparators(name)))
            .findFirst()
            .orElse(name);
  }

  private static String removeSeparators(String name) {
    return name.replace("-", "").replace("_", "");
  }
}
