"""No row twice, and each accounted for, whatever dies."""

import signal

from harness import django_admin as django
from harness.replicas import Replicas, on_postgres
from harness.waiting import wait_until
from saved_tasks.driving import IN_WORDS, Owner, counts_of, script_sign_up


def test_a_run_waits_for_its_approval_through_a_crash(own_gateway, site):
    with own_gateway() as gateway:
        owner = Owner(gateway, site)
        owner.put(owner.step("fill Name with ${name}"), {"intent": "click Submit", "approval": True})
        run = owner.run()
        gateway.restart(signal.SIGKILL)
        gateway.answer(run["approval"], True)
        assert (owner.end_of(run)["status"], owner.names) == ("completed", ["Ada"])


def test_tasks_move_up_to_postgresql_and_an_unfinished_run_needs_a_person(own_gateway, postgres, site):
    with own_gateway() as gateway:
        owner = Owner(gateway, site)
        owner.put(owner.step(approval=True))
        run = owner.run()
        gateway.stop()
        storage_key = gateway.read_secret("storage_key")
        on_postgres(gateway, postgres, postgres.new_database())
        (gateway.secrets_dir / "storage_key").write_text(storage_key)
        moved = gateway.command("migrate")
        assert moved.returncode == 0, moved.stderr
        gateway.start()
        assert owner.look(run)["status"] == "needs_person"
        later = owner.run("Bo")
        gateway.answer(later["approval"], True)
        assert (owner.end_of(later)["status"], owner.names) == ("completed", ["Bo"])


def test_a_cut_row_goes_to_the_model_and_is_not_sent_again(own_gateway, site, model):
    with own_gateway() as gateway:
        owner = Owner(gateway, site)
        owner.put(owner.step(IN_WORDS), rows_per_session=10)
        script_sign_up(model, "Ada")
        owner.batch(["Ada"])
        site.accepting.clear()
        batch = owner.batch(["Bo", "Cy"], concurrency=1, wait_s=0)
        wait_until(lambda: "Bo" in owner.names, "the row is being sent")
        model.script("It went through.")
        gateway.stop(signal.SIGKILL)
        site.accepting.set()
        gateway.start()
        assert counts_of(owner.end_of(batch)) == {"completed": 2}
        assert [row["usage"]["model_calls"] for row in owner.rows(batch)] == [1, 0]
    assert owner.names == ["Ada", "Bo", "Cy"]


def test_with_no_model_a_cut_row_needs_a_person(own_gateway, site):
    with own_gateway(has_model=False) as gateway:
        owner = Owner(gateway, site)
        owner.put(owner.step(retries=2))
        site.accepting.clear()
        batch = owner.batch(["Ada", "Bo"], concurrency=1, wait_s=0)
        wait_until(lambda: owner.names, "the row is being sent")
        gateway.stop(signal.SIGKILL)
        site.accepting.set()
        gateway.start()
        owner.end_of(batch)
        assert [row["status"] for row in owner.rows(batch)] == ["needs_person", "completed"]
    assert owner.names == ["Ada", "Bo"]


def test_another_replica_goes_on_with_a_dead_ones_rows(tmp_path, postgres, site, model):
    with Replicas(tmp_path, postgres, 2, model=model, settings={"sandbox.warm": 0}) as replicas:
        owner = Owner(replicas, site)
        owner.put(owner.step(IN_WORDS), rows_per_session=10)
        stalled = model.stall()
        batch = owner.batch(["Ada", "Bo", "Cy"], concurrency=1, wait_s=0)
        assert stalled.reached_fault.wait(30)
        script_sign_up(model, "Ada")
        script_sign_up(model, "Bo")
        dead = replicas.owner_of(owner.rows(batch)[0]["session_id"])
        dead.stop(signal.SIGKILL)
        owner.caller = next(member for member in replicas.members if member is not dead)
        assert counts_of(owner.end_of(batch)) == {"completed": 3}
    assert owner.names == ["Ada", "Bo", "Cy"]


def test_rows_go_into_djangos_admin_once_each_through_kills(own_gateway, model, tmp_path):
    customers = django.made_up_customers(15)
    with django.django_admin(tmp_path / "django") as application, own_gateway() as gateway:
        model.script(*[django.Clerk(application.url)] * 100)
        django.save_task(gateway, application, rows_per_session=100)
        rows = django.enter_with_kills(gateway, application, customers, concurrency=2, kills=2)
        assert [row["status"] for row in rows] == ["completed"] * 15
        assert application.customers() == customers
        assert django.rows_that_asked_uncut(gateway, rows) == [1]
