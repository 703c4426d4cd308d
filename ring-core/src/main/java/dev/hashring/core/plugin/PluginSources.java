package dev.hashring.core.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.core.plugin.Plugins.Failure;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.nio.ByteBuffer;
import java.security.CodeSource;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/** Finds the jar or directory that contains a class or service file, for error messages. */
final class PluginSources {
  /** A line of a service file. */
  record Declaration(String source, String className) {}

  private PluginSources() {}

  static String findSource(Class<?> type) {
    CodeSource codeSource = type.getProtectionDomain().getCodeSource();
    return codeSource == null || codeSource.getLocation() == null
        ? type.getName()
        : formatSource(codeSource.getLocation(), "");
  }

  /**
   * Returns the source of each distinct version of {@code type}. A class loader would silently use
   * the first.
   */
  static Stream<String> findSourceOfEachVersion(Class<?> type, List<ClassLoader> loaders) {
    String file = type.getName().replace('.', '/') + ".class";
    List<URL> copies = loaders.stream().flatMap(loader -> loader.resources(file)).toList();
    if (copies.size() < 2) {
      return Stream.of(findSource(type));
    }
    Map<ByteBuffer, String> versions = new LinkedHashMap<>();
    copies.forEach(
        copy -> versions.putIfAbsent(ByteBuffer.wrap(readBytes(copy)), formatSource(copy, file)));
    return versions.values().stream();
  }

  static List<Declaration> readDeclarations(Class<?> service, ClassLoader loader) {
    String file = "META-INF/services/" + service.getName();
    return loader
        .resources(file)
        .flatMap(
            url ->
                new String(readBytes(url), UTF_8)
                    .lines()
                    .map(line -> line.replaceFirst("#.*", "").strip())
                    .filter(line -> !line.isEmpty())
                    .map(className -> new Declaration(formatSource(url, file), className)))
        .toList();
  }

  /** Returns the corrupt jars, which class loaders silently skip. */
  static Stream<Failure> findUnreadableJars(List<ClassLoader> loaders) {
    return loaders.stream()
        .flatMap(loader -> Stream.iterate(loader, Objects::nonNull, ClassLoader::getParent))
        .flatMap(PluginSources::listClassPath)
        .distinct()
        .filter(path -> new File(path).isFile())
        .mapMulti(
            (path, failures) -> {
              try {
                new JarFile(path).close();
              } catch (IOException e) {
                failures.accept(new Failure(path, "not a readable jar: " + e.getMessage()));
              }
            });
  }

  private static Stream<String> listClassPath(ClassLoader loader) {
    if (loader instanceof URLClassLoader urls) {
      return Arrays.stream(urls.getURLs()).map(url -> formatSource(url, ""));
    }
    return loader == ClassLoader.getSystemClassLoader()
        ? Arrays.stream(System.getProperty("java.class.path", "").split(File.pathSeparator))
        : Stream.empty();
  }

  private static String formatSource(URL url, String resource) {
    String location = url.toString();
    String root =
        location.endsWith(resource)
            ? location.substring(0, location.length() - resource.length())
            : location;
    String container =
        root.startsWith("jar:") && root.endsWith("!/")
            ? root.substring("jar:".length(), root.length() - "!/".length())
            : root;
    try {
      return new File(URI.create(container)).toString();
    } catch (IllegalArgumentException notAFile) {
      return container;
    }
  }

  private static byte[] readBytes(URL url) {
    try {
      URLConnection connection = url.openConnection();
      connection.setUseCaches(false); // A cached jar would stay open.
      try (InputStream in = connection.getInputStream()) {
        return in.readAllBytes();
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + url, e);
    }
  }
}
