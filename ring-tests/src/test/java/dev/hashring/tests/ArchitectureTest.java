package dev.hashring.tests;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.GeneralCodingRules.ACCESS_STANDARD_STREAMS;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ArchitectureTest {
  private static final PathMatcher SOURCE =
      FileSystems.getDefault().getPathMatcher("glob:ring-*/src/*/java/dev/**.java");
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.hashring");

  /**
   * Each package may use itself, the API, the JDK and what stands beside it; one that starts with a
   * dot is Ring's.
   */
  private static final String TABLE =
      """
      api               | .api.internal
      api.internal      |
      api.internal.transport | .api.internal
      tck               | org.junit.. org.opentest4j..
      hash.md5          |
      hash.sha1         |
      hash.crc32        |
      hash.xxh3         | com.dynatrace.hash4j..
      hash.xxh64        | com.dynatrace.hash4j..
      hash.murmur3      | com.dynatrace.hash4j..
      store.memory      |
      store.memory.provider | .store.memory
      store.redis       | .api.internal.. .store.redis.transport redis.clients.. javax.net.ssl
      store.redis.transport | .api.internal.. redis.clients.. javax.net.ssl
      store.memcached   | .api.internal..
      compat            | com.dynatrace.hash4j.. org.apache.commons.codec..
      core.circle       | .api.internal .core.concurrent
      core.plugin       |
      core.concurrent   |
      core.health       | .core.concurrent
      core.node         | .core.plugin
      core.zone         |
      core              | .api.internal .core.circle .core.plugin .core.concurrent .core.health .core.zone
      core.analysis     | .core .core.plugin .core.zone
      core.config       | .core .core.plugin .core.concurrent tools.jackson..
      core.cache        | .api.internal .core .core.plugin .core.concurrent .core.config .core.node .core.zone
      core.migration    | .api.internal .core.concurrent
      core.store.client | .core .core.plugin .core.concurrent .core.health .core.config .core.node .core.migration
      core.store.topology | .core .core.plugin .core.concurrent .core.config .core.migration .core.store.client
      core.store.request | .api.internal .core .core.concurrent .core.migration .core.store.client .core.store.topology
      core.store.rebalance | .core .core.analysis .core.concurrent .core.config .core.migration .core.store.client .core.store.topology .core.store.request
      core.store        | .core .core.plugin .core.concurrent .core.config .core.migration .core.store.client .core.store.topology .core.store.request .core.store.rebalance
      core.reshard      | .core .core.plugin .core.concurrent .core.config .core.node .core.migration .core.store
      grpc              | .core .core.plugin io.grpc
      spring            | .core .core.plugin .core.config org.springframework.. tools.jackson..
      spring.cache      | .spring .core.cache .core.config org.springframework.. tools.jackson.. com.fasterxml.jackson.annotation com.esotericsoftware.kryo.. org.hibernate.. io.micrometer.. reactor..
      spring.loadbalancer | .spring .core .core.plugin org.springframework.. reactor.. org.reactivestreams
      cli.io            | .core .core.analysis .core.plugin .core.config picocli..
      cli.report        | .cli.io .core .core.analysis tools.jackson.. com.samskivert..
      cli               | .cli.. .core .core.plugin .core.config .core.analysis .core.cache .core.store .core.reshard .core.migration picocli.. tools.jackson..
      servers           | redis.clients.. javax.net..
      examples          | .core .core.config .core.analysis .core.store .core.cache .store.memory .servers redis.clients.. com.sun.net.httpserver
      """;

  static Stream<String[]> rows() {
    return TABLE.lines().map(row -> row.split(" *\\| *", -1));
  }

  @ParameterizedTest
  @MethodSource("rows")
  void eachPackageUsesOnlyWhatItMay(String name, String others) {
    String[] allowed =
        Stream.of(
                ("." + name + " .api java.. org.jspecify.. com.google.auto.service " + others)
                    .split(" "))
            .map(other -> other.startsWith(".") ? "dev.hashring" + other : other)
            .toArray(String[]::new);
    // A rule that finds no class fails, so every package must have been imported.
    classes()
        .that()
        .resideInAPackage("dev.hashring." + name)
        .should()
        .onlyDependOnClassesThat(resideInAnyPackage(allowed))
        .check(CLASSES);
  }

  @Test
  void theTableListsEveryPackage() {
    classes()
        .should()
        .resideInAnyPackage(rows().map(row -> "dev.hashring." + row[0]).toArray(String[]::new))
        .check(CLASSES);
  }

  @Test
  void noPackageIsSplitBetweenModules() throws IOException {
    Path root = Path.of("..");
    try (Stream<Path> sources =
        Files.find(root, 12, (file, attributes) -> SOURCE.matches(root.relativize(file)))) {
      Map<Path, Set<Path>> modules =
          sources
              .map(file -> root.relativize(file).getParent())
              .collect(
                  groupingBy(
                      directory -> directory.subpath(4, directory.getNameCount()),
                      mapping(directory -> directory.getName(0), toSet())));
      assertEquals(Set.of(Path.of("ring-api")), modules.get(Path.of("dev/hashring/api")));
      modules.values().removeIf(owners -> owners.size() == 1);
      assertEquals(Map.of(), modules);
    }
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.hashring.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void onlyExamplesUseTheConsole() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.hashring.examples")
        .should(ACCESS_STANDARD_STREAMS)
        .check(CLASSES);
  }
}
