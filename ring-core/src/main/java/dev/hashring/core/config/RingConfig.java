package dev.hashring.core.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import dev.hashring.core.Placement;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.plugin.PluginException;
import dev.hashring.core.plugin.Plugins;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A parsed ring file. Immutable.
 *
 * <p>Every method reports an error in the file as a {@link RingFileException}. Parsing validates
 * the structure. Settings that depend on plugins, such as a circle's options, are validated when a
 * ring is built.
 */
public final class RingConfig {
  private static final int MAX_BYTES = 16 << 20;

  private final JsonSource source;
  private final RingFileReader fields;
  private final @Nullable Path path;
  private final @Nullable Plugins plugins;
  private final Function<String, @Nullable String> variables;

  private RingConfig(
      JsonSource source,
      RingFileReader fields,
      @Nullable Path path,
      @Nullable Plugins plugins,
      Function<String, @Nullable String> variables) {
    this.source = source;
    this.fields = fields;
    this.path = path;
    this.plugins = plugins;
    this.variables = variables;
  }

  /** Reads a ring file of at most 16 MB. */
  public static RingConfig read(Path file) {
    return parse(file.toString(), readBytes(file), file);
  }

  /**
   * Reads a ring file of at most 16 MB from {@code in}, to the end, and leaves the stream open.
   *
   * @param name the file name to use in error messages
   */
  public static RingConfig read(InputStream in, String name) {
    try {
      // FileInputStream's own readNBytes seeks, which fails on a pipe in JDK 17.
      return parse(name, new BufferedInputStream(in).readNBytes(MAX_BYTES + 1), null);
    } catch (IOException e) {
      throw createReadError(name, e);
    }
  }

  /**
   * Reads a ring file from the class path, through the thread's context class loader.
   *
   * @param resource a path from the root of the class path, such as {@code rings/cache.json}
   */
  public static RingConfig readResource(String resource) {
    String name = "classpath:" + resource;
    ClassLoader loader =
        requireNonNullElse(
            Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
    try (InputStream in = loader.getResourceAsStream(resource.replaceFirst("^/", ""))) {
      if (in == null) {
        throw new NoSuchFileException(resource);
      }
      return read(in, name);
    } catch (IOException e) {
      throw createReadError(name, e);
    }
  }

  /** Parses the content of a ring file. */
  public static RingConfig parse(String json) {
    return parse("ring", json.getBytes(UTF_8), null);
  }

  /**
   * Reads a ring file, opens a value for each member, and {@linkplain #follow watches} the file
   * until the returned ring is closed. Changes to the hash and circle are applied too.
   *
   * @param open creates a member's value, initially and when a member is added or changes address
   * @throws RingFileException if the file is initially invalid; later errors are logged
   */
  public static <T> LiveRing<T> watch(Path file, Function<? super Member, ? extends T> open) {
    RingConfig initial = read(file);
    LiveRing<T> live = LiveRing.of(initial.ring(), open);
    live.onClose(initial.follow(next -> live.update(next.ring()))::close);
    return live;
  }

  /**
   * Watches the file that this configuration was read from, and passes each new version to {@code
   * listener} within a second of an edit, a rename or a symbolic link swap. New versions use the
   * same plugins and variables as this one.
   *
   * <p>A missing, invalid or partially written file is skipped, and logged once to the {@link
   * System.Logger} named after this class. So is a version for which {@code listener} throws; that
   * version is retried every two seconds.
   *
   * @param listener called serially, on a background thread
   * @throws IllegalStateException if this was not {@linkplain #read(Path) read from a path}
   */
  public LiveRing.Subscription follow(Consumer<RingConfig> listener) {
    Path watchedPath = path;
    if (watchedPath == null) {
      throw new IllegalStateException(
          name() + " was not read from a path, so it cannot be followed");
    }
    Plugins resolvedPlugins = plugins(); // Polls run with another context class loader.
    return RingFileWatch.start(
        watchedPath,
        source.getBytes(),
        bytes ->
            listener.accept(
                parse(name(), bytes, watchedPath)
                    .withPlugins(resolvedPlugins)
                    .withVariables(variables)),
        Scheduler.shared());
  }

  /** Returns the content of {@code file}, truncated to one byte more than the size limit. */
  static byte[] readBytes(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw createReadError(file.toString(), e);
    }
  }

  private static RingConfig parse(String name, byte[] bytes, @Nullable Path path) {
    if (bytes.length > MAX_BYTES) {
      throw new RingFileException(name, "a ring file has at most 16 MB", null);
    }
    JsonSource source = new JsonSource(name, bytes);
    return new RingConfig(source, source.read(RingFileReader::new), path, null, System::getenv);
  }

  private static RingFileException createReadError(String name, IOException cause) {
    String reason = "cannot be read: " + cause.getMessage();
    if (cause instanceof NoSuchFileException) {
      reason = "no such file";
    } else if (cause instanceof AccessDeniedException) {
      reason = "permission denied";
    }
    return new RingFileException(name, reason, cause);
  }

  /**
   * Serializes {@code ring} as a ring file with the same placement and member addresses.
   *
   * @throws SettingException if another process could not rebuild the ring from the file: the ring
   *     is empty, exceeds a limit of the format, or {@linkplain Placement#requireInstalled uses} a
   *     hash or circle that is not installed
   */
  public static String toJson(ConsistentHash<?> ring) {
    ring.placement().requireInstalled();
    String json = RingFileWriter.toJson(ring.placement(), ring.members());
    try {
      parse(json);
    } catch (RingFileException e) {
      throw new SettingException("nodes", "the ring cannot be written as a file: " + e.getReason());
    }
    return json;
  }

  /** Returns a copy that resolves plugin names in {@code plugins}, not in the installed ones. */
  public RingConfig withPlugins(Plugins plugins) {
    return new RingConfig(source, fields, path, plugins, variables);
  }

  /**
   * Returns a copy that resolves the variables named by {@code passwordEnv} through {@code
   * variables} instead of the environment, for example from framework properties or a vault.
   *
   * @param variables returns a variable's value, or null if it is not set
   */
  public RingConfig withVariables(Function<String, @Nullable String> variables) {
    return new RingConfig(source, fields, path, plugins, variables);
  }

  /** Returns the plugins in which this file's hash, circle and scheme names are resolved. */
  public Plugins plugins() {
    return plugins == null ? Plugins.installed() : plugins;
  }

  /** Builds the ring, with each member as its own value. */
  public ConsistentHash<Member> ring() {
    RingBuilder<Member> builder = ConsistentHash.<Member>builder().plugins(plugins());
    try {
      fields.members.forEach(member -> builder.add(member, member));
      fields.hash.ifPresent(builder::hash);
      fields.hashOptions.asNestedMap().forEach(builder::hashOption);
      fields.circle.ifPresent(builder::circle);
      fields.hashTag.ifPresent(builder::hashTag);
      fields.options.asNestedMap().forEach(builder::option);
      return builder.build();
    } catch (SettingException e) {
      throw refuse(e);
    } catch (PluginException e) {
      throw source.createErrorAt(e.kind(), e);
    }
  }

  /**
   * Builds the ring and, only if it is valid, calls {@code valueOf} to create a value for each
   * member, such as a connection pool.
   */
  public <T> ConsistentHash<T> ring(Function<Member, T> valueOf) {
    return ring().map(valueOf);
  }

  /** Returns the nodes, in the file's order. */
  public List<Member> members() {
    return Collections.unmodifiableList(fields.members);
  }

  /** Returns the settings in the {@code store} field. */
  public Options store() {
    return fields.store.withVariables(variables);
  }

  /**
   * Returns the settings for one node of a store: {@link #store}, overridden by the {@code
   * passwordEnv} of the node {@code nodeName} if this file sets one.
   */
  public Options storeFor(String nodeName) {
    return applyNodeOverrides(store(), nodeName);
  }

  /** Returns the settings in the {@code cache} field. */
  public Options cache() {
    return fields.cache.withVariables(variables);
  }

  /** As {@link #storeFor}, for a node of a {@linkplain #cache cache}. */
  public Options cacheFor(String nodeName) {
    return applyNodeOverrides(cache(), nodeName);
  }

  private Options applyNodeOverrides(Options shared, String nodeName) {
    Options overrides = fields.nodeSettings.get(nodeName);
    return overrides == null ? shared : shared.overriddenBy(overrides);
  }

  /** Returns the name of this file in error messages, such as its path. */
  public String name() {
    return source.getName();
  }

  /**
   * Converts {@code error} to an exception that gives the line and column of the rejected setting
   * in this file. The caller throws it.
   */
  public RingFileException refuse(SettingException error) {
    return source.createErrorAt(error.setting(), error);
  }
}
