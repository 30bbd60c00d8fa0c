"""The English vocabulary of the built-in rules."""

from ...text.folding import squash


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Roles that one product fills at a time, by the key that is used for them. A space is written _.
_PRODUCTS = {
    "database": """sqlite postgres postgresql mysql mariadb mongodb mongo dynamodb cockroachdb
        cassandra duckdb clickhouse firestore sql_server oracle couchdb neo4j planetscale
        supabase""",
    "hosting": """fly.io fly render heroku vercel netlify railway aws gcp google_cloud azure hetzner
        digitalocean linode cloudflare_pages cloudflare_workers cloudflare github_pages cloud_run
        read_the_docs app_engine ec2 ecs fargate aws_lambda""",
    "framework": """flask fastapi django express fastify nestjs rails sinatra laravel symfony gin
        spring_boot phoenix axum actix hono koa litestar""",
    "frontend": "react vue svelte sveltekit angular next.js nuxt remix astro solidjs htmx preact",
    "mobile_framework": "flutter react_native ionic xamarin",
    "language": "python typescript javascript rust go golang java kotlin swift ruby php elixir",
    "js_package_manager": "npm pnpm yarn bun",
    "python_package_manager": "pip poetry uv pipenv conda pdm hatch",
    "build_tool": "webpack vite esbuild rollup parcel turbopack maven gradle cmake meson bazel",
    "test_runner": "jest vitest mocha pytest unittest rspec minitest junit",
    "browser_tests": "cypress playwright selenium puppeteer",
    "linter": "eslint biome oxlint flake8 pylint ruff",
    "formatter": "prettier black yapf",
    "type_checker": "mypy pyright",
    "styling": "tailwind tailwind_css css_modules bootstrap sass scss styled-components emotion",
    "state_management": "redux zustand mobx jotai pinia vuex",
    "orm": "prisma drizzle typeorm sequelize sqlalchemy sqlmodel peewee hibernate gorm",
    "ci": "github_actions circleci jenkins travis travis_ci gitlab_ci buildkite teamcity",
    "code_host": "github gitlab bitbucket gitea codeberg",
    "cache": "redis memcached valkey",
    "queue": "rabbitmq kafka sqs nats pulsar",
    "job_runner": "celery rq sidekiq bullmq dramatiq",
    "scheduler": "airflow dagster prefect cron",
    "warehouse": "snowflake bigquery redshift databricks",
    "search_engine": "elasticsearch opensearch meilisearch typesense algolia solr",
    "vector_store": "pinecone qdrant weaviate milvus pgvector chroma faiss",
    "storage": "s3 gcs r2 minio backblaze",
    "auth": "auth0 keycloak okta clerk cognito firebase_auth nextauth",
    "payments": "stripe paddle paypal braintree adyen mollie lemon_squeezy",
    "email_provider": "sendgrid mailgun postmark ses resend mailchimp",
    "monitoring": "datadog prometheus new_relic honeycomb",
    "error_tracking": "sentry rollbar bugsnag",
    "analytics": "google_analytics plausible mixpanel amplitude posthog matomo",
    "proxy": "nginx caddy traefik haproxy apache envoy",
    "containers": "docker podman",
    "orchestrator": "kubernetes k8s nomad docker_swarm docker_compose",
    "infrastructure": "terraform opentofu pulumi cloudformation cdk",
    "site_generator": "sphinx mkdocs docusaurus hugo jekyll eleventy gatsby",
    "ml_framework": "pytorch tensorflow jax",
    "dataframes": "pandas polars",
    "experiment_tracker": "mlflow wandb weights_&_biases weights_and_biases tensorboard",
    "optimizer": "adam adamw sgd",
    "game_engine": "unity godot unreal",
    "issue_tracker": "jira linear trello asana github_issues",
    "wiki": "notion confluence",
    "chat": "slack discord teams mattermost",
    "api_style": "rest graphql grpc trpc",
    "license": "mit apache-2.0 apache_2.0 gpl gplv3 agpl bsd",
    "editor": "vs_code vscode vim neovim emacs zed intellij pycharm",
    "http_client": "axios ky httpx aiohttp",
    "logging": "winston pino bunyan loguru structlog log4j logback",
    "log_store": "loki papertrail splunk cloudwatch",
    "indentation": "tabs spaces",
}
ROLES = {
    name.replace("_", " "): role for role, names in _PRODUCTS.items() for name in names.split()
}
_SAME_PRODUCT = {
    "fly": "flyio",
    "postgresql": "postgres",
    "mongo": "mongodb",
    "golang": "go",
    "k8s": "kubernetes",
    "nodejs": "node",
    "travisci": "travis",
    "tailwindcss": "tailwind",
}
# Also everyday words or people's names, so they count only where a product is clearly meant.
EVERYDAY = _words(
    """
    adam amplitude black bootstrap cassandra clerk cron emotion express fly gin go hatch hugo linear
    mit notion oracle paddle parcel phoenix plausible rails railway remix render resend rest ruby
    slack spaces swift teams travis unity
    """
)
# What people call a role, where that is not its key.
ROLE_NAMES = {
    **{role.replace("_", " "): role for role in _PRODUCTS},
    **dict.fromkeys(("db", "datastore", "persistence"), "database"),
    **dict.fromkeys(("host", "deploys", "deployment", "deployments"), "hosting"),
    **dict.fromkeys(("authentication", "login"), "auth"),
    **dict.fromkeys(("styles", "css"), "styling"),
    "bundler": "build_tool",
    "caching": "cache",
    "linting": "linter",
    "licence": "license",
    "formatting": "formatter",
    "search": "search_engine",
    "email": "email_provider",
    "billing": "payments",
    "state": "state_management",
    "ui": "frontend",
    "package manager": "package_manager",
}

VERB_ROLES = (
    ("deploy", "hosting"),
    ("host", "hosting"),
    ("stor", "storage"),
    ("ship", "distribution"),
    ("track", "tracker"),
)

# Words for the whole of the work, which add nothing to a key.
WHOLE = _words(
    """
    all app application code codebase data dev everything here it now one project repo server
    service stack that thing things this
    """
)
# Parts of the work, which may each have a product or a setting of their own.
PARTS = _words(
    """
    admin analytics api assets backend backups blog bot builds ci cli client dashboard deploys docs
    documentation emails errors events files frontend gateway images infra jobs logs messages
    metrics migrations pipeline prod production releases reports runs sessions site staging testing
    tests ui uploads website worker workers
    """
)
RUNTIMES = _words(
    """
    angular django dotnet elixir go java jdk kotlin mysql node node.js php postgres python rails
    react ruby rust swift terraform typescript ubuntu vue
    """
)
# The last word of a setting that holds a quantity, a day or a time.
MEASURES = _words(
    """
    budget cap concurrency coverage date deadline demo epochs expiry freeze interval launch length
    lifetime limit meeting port price quota rate release replicas resolution retention retries retro
    sdk seed size standup target temperature threshold timeout ttl version width workers
    """
)
# The last word of a setting that holds a name.
LABELS = _words(
    """
    branch bucket channel codename color colour currency domain font header hostname lead locale
    maintainer model name namespace owner prefix provider region reviewer theme timezone url vendor
    venue
    """
)
# With no other word, these mean whichever one is being worked on.
AT_HAND = _words(
    """
    branch cap color colour date header interval length limit meeting name owner prefix price rate
    release size target temperature threshold url version width
    """
)
# A colon after any other word may bring in an option, a test case or another speaker.
HEADINGS = _words(
    "btw change changes correction decision fyi important note plan plans review stack update"
)
UNITS = _words(
    """
    am cet characters chars columns day days dollars euros gb h hour hours kb mb min mins minute
    minutes month months ms percent pm px requests rps s sec second seconds secs tb tokens utc week
    weeks year years
    """
)
DAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = _words(
    "january february march april may june july august september october november december"
)
NUMBERS = _words("a an one two three four five six seven eight nine ten twelve fifteen thirty")

# One of these anywhere means that a sentence settles nothing.
UNSETTLED = _words(
    """
    apparently assume assuming consider considering could either eventually example explain former
    guess haha hopefully how hypothetically ideally if imagine jk joking kidding last later lol
    maybe might once option or perhaps possibly pretend previously probably said say says someday
    sometimes suggested suggests suppose temporarily their think thinking unless unsure until used
    when whether wish wonder would
    """
)
# A rule with one of these is about the task at hand.
PASSING = _words("jk kidding lol haha today tonight yet temporarily maybe")
# Beside a known value, these say that it is on its way out.
COMPLAINTS = _words(
    """
    annoying big bloated broken busy clash clashes clashing collides conflicting conflicts costly
    dead deprecated expensive flaky heavy high keeps long low overkill pain painful pricey short
    slow small taken too unmaintained unreliable
    """
)

# What a standing instruction may tell an agent to do. "Never give up" is no instruction.
WORK_VERBS = _words(
    """
    abbreviate access add address alter amend annotate answer append apply approve ask assign assume
    attach avoid back backup book branch build bump bundle bypass cache call catch cc change charge
    check cite clean close comment commit compile compress confirm connect contact convert copy
    create delete deploy disable document double-check drop edit email enable encrypt end escape
    explain export expose fetch flag follow force force-push format generate give guess handle
    hard-code hardcode ignore import include indent inline install introduce keep label link lint
    list load lock log mark mention merge message migrate mock modify move mutate name notify open
    output overwrite pass paste pin ping post prefer prefix preserve print publish pull push put
    query quote raise read rebase recommend record refactor reference regenerate release remove
    rename reply report require reset respond restart retry return reveal review rewrite round run
    sanitise sanitize save schedule send set share ship show sign skip sort specify spell squash
    start stop store submit suggest suppress swallow sync tag target tell test throw touch track
    translate treat truncate type update upgrade upload use validate verify version wait warn wrap
    write
    """
)
# With one of these, a sentence that is shaped like a rule is a kind word or a proverb.
SENTIMENT = _words(
    """
    believe best chin dream dreams faith going happy heart hope journey life love passion pushing
    smile smiling spirit yourself
    """
)


def identity(value: object) -> str:
    """The same for each spelling of one product."""
    text = str(value)
    plain = text.lower() if any(map(str.isdigit, text[:2])) else squash(text)
    return _SAME_PRODUCT.get(plain, plain)
