package dev.hashring.cli;

import dev.hashring.cli.io.StandardError;
import dev.hashring.core.plugin.Plugins;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Loads plugins from the installation's {@code plugins} directory and from {@code --plugins}. */
final class PluginJarLoader {
  private final List<Path> paths = new ArrayList<>();
  private @Nullable Plugins plugins;

  PluginJarLoader() {
    String home = System.getProperty("ring.home");
    if (home != null && Files.isDirectory(Path.of(home, "plugins"))) {
      paths.add(Path.of(home, "plugins"));
    }
  }

  /** Adds directories or jar files. Has no effect after the first {@link #loadPlugins}. */
  void addPaths(List<Path> pluginPaths) {
    paths.addAll(pluginPaths);
  }

  Plugins loadPlugins() {
    if (plugins == null) {
      Set<Path> seenJars = new HashSet<>();
      List<URL> urls = new ArrayList<>();
      for (Path path : paths) {
        try {
          for (Path jar : listJars(path.toRealPath())) {
            if (seenJars.add(jar)) {
              urls.add(jar.toUri().toURL());
            }
          }
        } catch (IOException e) {
          throw new IllegalArgumentException(
              "--plugins " + path + ": " + StandardError.describeFailure(e), e);
        }
      }
      plugins =
          Plugins.from(
              new URLClassLoader(urls.toArray(new URL[0]), PluginJarLoader.class.getClassLoader()));
    }
    return plugins;
  }

  private static List<Path> listJars(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      return List.of(path);
    }
    try (Stream<Path> files = Files.list(path)) {
      return files
          .filter(file -> file.toString().toLowerCase(Locale.ROOT).endsWith(".jar"))
          .sorted()
          .toList();
    }
  }
}
