package dev.hashring.core.plugin;

import dev.hashring.core.plugin.Plugins.Failure;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/** One {@link ServiceLoader} scan of a list of class loaders. It skips broken providers. */
final class PluginDiscovery<S> {
  /** Bounds the scan: if service files cannot be listed, the iterator throws on every call. */
  private static final int MAX_ERRORS = 1000;

  final SortedMap<String, List<S>> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  final Set<Failure> failures = new LinkedHashSet<>();

  private final Class<S> service;
  private final Function<S, String> nameFunction;

  /** The class and name of each plugin from earlier loaders, which may share a parent. */
  private final Set<List<Object>> registeredKeys = new HashSet<>();

  PluginDiscovery(Class<S> service, Function<S, String> nameFunction, List<ClassLoader> loaders) {
    this.service = service;
    this.nameFunction = nameFunction;
    for (ClassLoader loader : loaders) {
      scanLoader(loader);
      byName.forEach(
          (name, plugins) -> plugins.forEach(plugin -> registeredKeys.add(createKey(plugin))));
    }
  }

  /** Describes {@code error} as a phrase that follows the provider's name. */
  static String describeFailure(Throwable error) {
    Throwable cause = error;
    while ((cause instanceof ServiceConfigurationError
            || cause instanceof ExceptionInInitializerError)
        && cause.getCause() != null) {
      cause = cause.getCause();
    }
    if (cause instanceof UnsupportedClassVersionError) {
      return "was built for a newer Java than "
          + Runtime.version().feature()
          + ": "
          + cause.getMessage();
    } else if (cause instanceof NoClassDefFoundError) {
      return "depends on a missing class; add the jar that contains " + cause.getMessage();
    } else if (cause instanceof NoSuchMethodException) {
      return "needs a public constructor with no arguments";
    }
    return "failed with " + cause;
  }

  private void scanLoader(ClassLoader loader) {
    Iterator<ServiceLoader.Provider<S>> providers =
        ServiceLoader.load(service, loader).stream().iterator();
    List<Throwable> errors = new ArrayList<>();
    while (errors.size() < MAX_ERRORS) {
      try {
        if (!providers.hasNext()) {
          break;
        }
        registerProvider(providers.next());
      } catch (ServiceConfigurationError | LinkageError e) {
        errors.add(e);
      }
    }
    if (!errors.isEmpty() && recordDeclarationFailures(loader) < errors.size()) {
      errors.forEach(
          error -> failures.add(new Failure("a service file or module", error.toString())));
    }
  }

  private void registerProvider(ServiceLoader.Provider<S> provider) {
    try {
      S plugin = provider.get();
      String name = nameFunction.apply(plugin);
      if (name == null || name.isBlank()) {
        throw new IllegalStateException("its name must not be blank");
      }
      if (!registeredKeys.contains(createKey(plugin))) {
        byName.computeIfAbsent(name, unused -> new ArrayList<>()).add(plugin);
      }
    } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
      // For a provider() method, type() is the return type, which may be the service itself.
      failures.add(
          provider.type() == service
              ? new Failure("a module", e.getMessage() + ": it " + describeFailure(e))
              : new Failure(
                  PluginSources.findSource(provider.type()),
                  provider.type().getName() + " " + describeFailure(e)));
    }
  }

  private List<Object> createKey(S plugin) {
    return List.of(plugin.getClass(), nameFunction.apply(plugin));
  }

  /**
   * Loads each declared class again to record its failure with its jar, which {@link
   * ServiceLoader}'s errors omit. Returns the failure count.
   */
  private int recordDeclarationFailures(ClassLoader loader) {
    int failureCount = 0;
    for (PluginSources.Declaration declared : PluginSources.readDeclarations(service, loader)) {
      try {
        var unused =
            Class.forName(declared.className(), false, loader).asSubclass(service).getConstructor();
      } catch (ReflectiveOperationException | LinkageError | ClassCastException e) {
        failures.add(
            new Failure(declared.source(), declared.className() + " " + describeFailure(e)));
        failureCount++;
      }
    }
    return failureCount;
  }
}
