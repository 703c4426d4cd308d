package dev.hashring.spring.cache;

import static dev.hashring.spring.ContextRunners.createCachingRunner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.orm.jpa.SharedEntityManagerCreator.createSharedEntityManager;

import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.hibernate.proxy.HibernateProxy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Entities that Hibernate loads from H2, through {@code @Cacheable}. */
class HibernateCachingTest {
  private static SessionFactory database;

  @Entity(name = "Author")
  static class Author {
    @Id Long id;
    String name;

    @OneToMany(mappedBy = "author", cascade = CascadeType.ALL)
    Set<Book> books = new HashSet<>();

    @ElementCollection List<String> aliases = new ArrayList<>();

    Set<Book> getBooks() {
      return books;
    }

    List<String> getAliases() {
      return aliases;
    }
  }

  @Entity(name = "Book")
  static class Book {
    @Id Long id;
    String title;

    @ManyToOne(fetch = FetchType.LAZY)
    Author author;

    @Override
    public boolean equals(Object other) {
      return other instanceof Book book && title.equals(book.title);
    }

    @Override
    public int hashCode() {
      return title.hashCode();
    }
  }

  static class Library {
    private int loadCount;

    public int getLoadCount() {
      return loadCount;
    }

    @Cacheable("titles")
    public String findTitle(long id) {
      loadCount++;
      return createSharedEntityManager(database).find(Book.class, id).title;
    }

    @CacheEvict(cacheNames = "titles", key = "#id")
    public void setTitle(long id, String title) {
      database.inTransaction(session -> session.find(Book.class, id).title = title);
    }

    @Cacheable("books")
    public Page<Book> findBooks(Pageable request, boolean initializesAssociations) {
      loadCount++;
      return database.fromSession(
          session -> {
            List<Book> books =
                session.createSelectionQuery("from Book order by id", Book.class).list();
            if (initializesAssociations) {
              Hibernate.initialize(books.get(0).author.getBooks());
              Hibernate.initialize(books.get(0).author.getAliases());
            }
            return new PageImpl<>(books, request, 50);
          });
    }
  }

  private final ApplicationContextRunner runner =
      createCachingRunner()
          .withBean(Library.class)
          .withPropertyValues("ring.nodes[0].name=a", "ring.nodes[0].address=memory:");

  @BeforeAll
  static void createDatabase() {
    database =
        new Configuration()
            .addAnnotatedClass(Author.class)
            .addAnnotatedClass(Book.class)
            .setProperty("jakarta.persistence.jdbc.url", "jdbc:h2:mem:library")
            .setProperty("jakarta.persistence.validation.mode", "none")
            .setProperty("hibernate.hbm2ddl.auto", "create-drop")
            .buildSessionFactory();
    Author author = new Author();
    author.id = 1L;
    author.name = "Ada";
    author.aliases.add("A. A. L.");
    for (long id = 1; id <= 2; id++) {
      Book book = new Book();
      book.id = id;
      book.title = "Note " + id;
      book.author = author;
      author.books.add(book);
    }
    database.inTransaction(session -> session.persist(author));
  }

  @AfterAll
  static void closeDatabase() {
    database.close();
  }

  @Test
  void pageWithInitializedProxiesAndBidirectionalAssociationsHits() {
    runner.run(
        app -> {
          Library library = app.getBean(Library.class);
          Page<Book> loaded = library.findBooks(PageRequest.of(3, 2, Sort.by("id")), true);
          Page<Book> cached = library.findBooks(PageRequest.of(3, 2, Sort.by("id")), true);
          assertThat(library.getLoadCount()).isOne();
          assertThat(loaded.getContent().get(0).author).isInstanceOf(HibernateProxy.class);
          assertThat(cached).isEqualTo(loaded);
          assertThat(cached.getTotalElements()).isEqualTo(50);

          Author author = cached.getContent().get(0).author;
          assertThat(author)
              .isExactlyInstanceOf(Author.class)
              .isSameAs(cached.getContent().get(1).author);
          assertThat(author.name).isEqualTo("Ada");
          assertThat(author.aliases).containsExactly("A. A. L.");
          assertThat(author.books.containsAll(cached.getContent())).isTrue();
          assertThat(author.books).allMatch(book -> book.author == author);
        });
  }

  @ParameterizedTest
  @CsvSource({"cache:,false", "cache:,true", "'',false"})
  void entityFromPersistenceContextIsNotCached(String prefix, boolean isAfterCompletion) {
    runner
        .withBean(JpaTransactionManager.class, () -> new JpaTransactionManager(database))
        .withPropertyValues("ring.cache.prefix=" + prefix)
        .run(
            app -> {
              Library library = app.getBean(Library.class);
              var template = new TransactionTemplate(app.getBean(JpaTransactionManager.class));
              Runnable findOld = () -> assertThat(library.findTitle(2)).isEqualTo("old");
              library.setTitle(2, "old");
              template.executeWithoutResult(
                  status -> {
                    createSharedEntityManager(database).find(Book.class, 2L);
                    CompletableFuture.runAsync(() -> library.setTitle(2, "new")).join();
                    if (isAfterCompletion) {
                      runAfterCompletion(findOld);
                    } else {
                      findOld.run();
                    }
                  });
              for (int i = 0; i < 4; i++) {
                template.executeWithoutResult(
                    status -> assertThat(library.findTitle(2)).isEqualTo("new"));
              }
              assertThat(library.getLoadCount()).isEqualTo(isAfterCompletion ? 3 : 2);
            });
  }

  /** Runs {@code action} where a {@code @TransactionalEventListener} runs. */
  private static void runAfterCompletion(Runnable action) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCompletion(int status) {
            action.run();
          }
        });
  }

  @Test
  void uninitializedProxyIsNeitherLoadedNorCached() {
    runner.run(
        app -> {
          Library library = app.getBean(Library.class);
          library.findBooks(Pageable.unpaged(), false);
          Page<Book> page = library.findBooks(Pageable.unpaged(), false);
          assertThat(library.getLoadCount()).isEqualTo(2);
          assertThatThrownBy(() -> app.getBean(CacheSerializer.class).serialize(page))
              .hasMessageContainingAll("Book.author", "Hibernate.initialize");
        });
  }
}
