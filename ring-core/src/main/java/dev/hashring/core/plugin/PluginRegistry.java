package dev.hashring.core.plugin;

import dev.hashring.api.SettingException;
import dev.hashring.core.plugin.Plugins.Failure;
import dev.hashring.core.plugin.Plugins.Plugin;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The plugins of one kind, by name. Discovery is lazy. */
final class PluginRegistry<S> {
  /** Maps a regex over the kind and name to the artifact that provides the plugin. */
  private static final Map<String, String> ARTIFACTS =
      Map.of(
          "hash (xxh3|xxh64|murmur3|md5|sha1|crc32)", "ring-hash-$1",
          "circle (slots|ring)", "ring-core",
          "circle (libmemcached|spymemcached|twemproxy|nginx|jedis|jump)", "ring-compat",
          "circle (redis-cluster|go-redis|memcached-array|haproxy|ring-hash)", "ring-compat",
          "store (memory|memcached|redis)s?(?:-sentinel)?", "ring-store-$1");

  private final String kind;
  private final Class<S> service;
  private final Function<S, String> nameFunction;
  private final Consumer<S> linkageCheck;
  private final List<ClassLoader> loaders;
  private final Map<String, S> resolved = new ConcurrentHashMap<>();
  private @Nullable PluginDiscovery<S> discovery;

  /** {@code linkageCheck} calls a plugin once, to detect a missing dependency. */
  PluginRegistry(
      String kind,
      Class<S> service,
      Function<S, String> nameFunction,
      Consumer<S> linkageCheck,
      List<ClassLoader> loaders) {
    this.kind = kind;
    this.service = service;
    this.nameFunction = nameFunction;
    this.linkageCheck = linkageCheck;
    this.loaders = loaders;
  }

  S getPlugin(String name) {
    S plugin = resolved.get(name);
    if (plugin == null) {
      plugin = resolvePlugin(name);
      resolved.put(name, plugin);
    }
    return plugin;
  }

  Stream<Plugin> listPlugins() {
    return getDiscovery().byName.entrySet().stream()
        .flatMap(
            entry ->
                entry.getValue().stream()
                    .map(
                        plugin ->
                            new Plugin(
                                kind,
                                entry.getKey(),
                                PluginSources.findSource(plugin.getClass()))));
  }

  Stream<Failure> listFailures() {
    List<Failure> failures = new ArrayList<>(getDiscovery().failures);
    getDiscovery()
        .byName
        .forEach(
            (name, plugins) -> {
              try {
                getPlugin(name);
              } catch (PluginException e) {
                failures.add(
                    new Failure(
                        PluginSources.findSource(plugins.get(0).getClass()),
                        String.valueOf(e.getMessage())));
              }
            });
    return failures.stream();
  }

  private S resolvePlugin(String name) {
    List<S> candidates = getDiscovery().byName.get(name);
    if (candidates == null) {
      throw new PluginException(kind, formatMissingMessage(name), null);
    }
    List<String> sources =
        candidates.size() == 1
            ? PluginSources.findSourceOfEachVersion(candidates.get(0).getClass(), loaders).toList()
            : candidates.stream()
                .map(plugin -> PluginSources.findSource(plugin.getClass()))
                .toList();
    String subject = "the " + kind + " \"" + name + "\"";
    if (sources.size() > 1) {
      throw new PluginException(
          kind,
          subject
              + " is installed more than once, in "
              + String.join(" and ", sources)
              + "; remove all but one",
          null);
    }
    try {
      linkageCheck.accept(candidates.get(0));
    } catch (LinkageError e) {
      throw new PluginException(
          kind, subject + " in " + sources.get(0) + " " + PluginDiscovery.describeFailure(e), e);
    } catch (RuntimeException e) {
      // Linkage succeeded. A plugin may reject the check's input and still accept real input.
    }
    return candidates.get(0);
  }

  private String formatMissingMessage(String name) {
    String kindAndName = kind + " " + name.toLowerCase(Locale.ROOT);
    String artifact =
        ARTIFACTS.entrySet().stream()
            .filter(entry -> kindAndName.matches(entry.getKey()))
            .map(
                entry ->
                    "dev.hashring:" + kindAndName.replaceFirst(entry.getKey(), entry.getValue()))
            .findFirst()
            .orElse("the artifact that provides it");
    String loadFailures =
        Stream.concat(PluginSources.findUnreadableJars(loaders), getDiscovery().failures.stream())
            .map(failure -> "\n  Failed to load from " + failure.source() + ": " + failure.reason())
            .collect(Collectors.joining());
    return SettingException.unknown(kind, kind, name, getDiscovery().byName.keySet()).getMessage()
        + ". Add "
        + artifact
        + "; a shaded jar must merge the files in META-INF/services."
        + loadFailures;
  }

  private synchronized PluginDiscovery<S> getDiscovery() {
    if (discovery == null) {
      discovery = new PluginDiscovery<>(service, nameFunction, loaders);
    }
    return discovery;
  }
}
