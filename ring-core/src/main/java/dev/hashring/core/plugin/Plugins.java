package dev.hashring.core.plugin;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.NodeProvider;
import java.util.List;
import java.util.stream.Stream;

/**
 * The hashes, circles and stores that a list of class loaders provides as services. Thread-safe.
 *
 * <p>Names are case-insensitive. A broken plugin does not prevent the others from loading, and no
 * plugin is ever substituted for another: requesting a missing or duplicate name throws a {@link
 * PluginException}.
 */
public final class Plugins {
  /**
   * A plugin that loaded.
   *
   * @param kind {@code hash}, {@code circle} or {@code store}
   * @param name its name or scheme
   * @param source the jar or directory that contains it
   */
  public record Plugin(String kind, String name, String source) {}

  /**
   * A plugin or jar that cannot be used.
   *
   * @param source the jar or directory that failed
   * @param reason a description of the failure
   */
  public record Failure(String source, String reason) {}

  private static final ClassLoader LIBRARY_LOADER =
      requireNonNullElse(Plugins.class.getClassLoader(), ClassLoader.getSystemClassLoader());
  private static final Plugins LIBRARY_PLUGINS = from(LIBRARY_LOADER);

  private final List<ClassLoader> loaders;
  private final PluginRegistry<HashFunction> hashes;
  private final PluginRegistry<CircleProvider> circles;
  private final PluginRegistry<NodeProvider> stores;

  private Plugins(List<ClassLoader> loaders) {
    this.loaders = loaders;
    hashes =
        new PluginRegistry<>(
            "hash",
            HashFunction.class,
            Plugins::validateAndGetName,
            hash -> hash.hash(0L),
            loaders);
    circles =
        new PluginRegistry<>(
            "circle", CircleProvider.class, CircleProvider::name, CircleProvider::options, loaders);
    stores =
        new PluginRegistry<>(
            "store", NodeProvider.class, NodeProvider::scheme, store -> {}, loaders);
  }

  /** Returns the plugins of the thread's context class loader and of Ring's own. */
  public static Plugins installed() {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    return context == null || context == LIBRARY_LOADER
        ? LIBRARY_PLUGINS
        : new Plugins(List.of(context, LIBRARY_LOADER));
  }

  /** Returns the plugins of one class loader and its parents. */
  public static Plugins from(ClassLoader loader) {
    return new Plugins(List.of(loader));
  }

  /** Returns the hash registered as {@code name}. */
  public HashFunction hash(String name) {
    return hashes.getPlugin(name);
  }

  /** Returns the provider of the circle registered as {@code name}. */
  public CircleProvider circle(String name) {
    return circles.getPlugin(name);
  }

  /** Returns the provider of the stores whose addresses use {@code scheme}. */
  public NodeProvider store(String scheme) {
    return stores.getPlugin(scheme);
  }

  /** Returns every plugin that loaded: hashes, circles and then stores, each sorted by name. */
  public List<Plugin> list() {
    return Stream.of(hashes, circles, stores).flatMap(PluginRegistry::listPlugins).toList();
  }

  /** Returns the unreadable jars, broken providers and duplicate names. */
  public List<Failure> failures() {
    return Stream.concat(
            PluginSources.findUnreadableJars(loaders),
            Stream.of(hashes, circles, stores).flatMap(PluginRegistry::listFailures))
        .distinct()
        .toList();
  }

  private static String validateAndGetName(HashFunction hash) {
    HashFunction.checkBits(hash.bits());
    return hash.name();
  }
}
